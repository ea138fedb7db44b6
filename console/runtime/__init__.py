"""Starting Kafka and the stages, and watching them run."""
