"""One request and its result."""
