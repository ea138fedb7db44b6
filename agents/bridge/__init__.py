"""The bridge: URLs from a company's own topics."""
