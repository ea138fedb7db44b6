"""Reads files as people bring them.

`sources`, `text`, `tables`, `documents` and `workbooks` go from bytes to rows, and know nothing of URLs.
`cells`, `columns`, `layouts` and `submissions` find the URLs in those rows.
"""

from .submissions import Entry, Problem, read_submissions

__all__ = ["Entry", "Problem", "read_submissions"]
