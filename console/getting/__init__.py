"""Fetches and reads single pages with no Kafka and no ClickHouse, for `tidecrawl get` and the library."""
