"""Tells a "not found" page that came with a status of success."""
