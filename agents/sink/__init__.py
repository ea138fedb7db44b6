"""From results to ClickHouse, and what is learned from them there."""
