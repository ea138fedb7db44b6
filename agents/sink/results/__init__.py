"""Gives each submitted URL its one result, and each job its list of URLs."""
