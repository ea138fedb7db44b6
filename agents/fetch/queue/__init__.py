"""What waits to be fetched: the frontier and its records."""
