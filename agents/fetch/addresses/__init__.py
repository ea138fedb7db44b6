"""Pacing by server: the hosts on one address share a limit on requests in flight."""
