"""WARC files (ISO 28500), in and out of the cache."""
