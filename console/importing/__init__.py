"""Importing WARC files into the cache."""
