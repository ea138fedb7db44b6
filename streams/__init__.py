"""Kafka: topics, codecs, the one safe way to run a Faust stage, the state log and lag."""
