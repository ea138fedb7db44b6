"""Owning partitions, and handing them over."""
