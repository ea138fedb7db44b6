"""Producing to topics and reading from them, outside a stage's own consumer."""
