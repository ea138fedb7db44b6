"""The frontier: dedup, a durable queue per host, pacing, robots.txt and fetching."""
