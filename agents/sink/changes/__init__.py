"""Finds what a batch changes in pages and items, and publishes it."""
