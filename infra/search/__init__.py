"""Ranked full-text search over `pages`, on ClickHouse's text index."""

from .results import Hit, Results, search

__all__ = ["Hit", "Results", "search"]
