"""Runs pages in a browser whose every request goes through the frontier."""
