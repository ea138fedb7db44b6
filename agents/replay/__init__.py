"""Replays: a stage's work done again from its topics, in the command's own process."""
