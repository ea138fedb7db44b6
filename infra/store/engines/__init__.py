"""The ways to reach ClickHouse: chDB in this process, a relay to its owner, or a server."""
