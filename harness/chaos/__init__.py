"""Faults in a seeded random order during one crawl, judged from outside."""
