"""What lets several jobs share one frontier: turns, shared answers, pauses and cancelling."""
