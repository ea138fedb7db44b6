"""The ClickHouse store, local Kafka, the supervisor and the simulated web."""
