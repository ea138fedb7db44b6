"""Local Apache Kafka: `kafka_for` gives a crawl its broker, and `Node` runs one Kafka process."""

from .node import Node, free_port, node_properties
from .runtime import Runtime, find_runtime
from .shared import Broker, kafka_for

__all__ = ["Broker", "Node", "Runtime", "find_runtime", "free_port", "kafka_for", "node_properties"]
