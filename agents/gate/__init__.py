"""The gate: reads submitted URLs, normalises them and re-keys them by domain."""
