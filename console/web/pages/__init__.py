"""A blueprint for each part of the console."""
