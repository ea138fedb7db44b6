"""Finds URLs, rules and examples in the rows that infra.formats reads."""

from .submissions import Entry, Problem, read_submissions

__all__ = ["Entry", "Problem", "read_submissions"]
