"""What the stages run on: HTTP, file formats, processes, the store, local Kafka, search and the simulated web."""
