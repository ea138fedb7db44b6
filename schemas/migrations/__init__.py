"""Numbered ClickHouse migrations, applied in order."""
