"""Fits the model that chooses a page's main text."""
