"""Chromium, with no network of its own: its caller answers every request. It knows nothing of pacing or Kafka."""
