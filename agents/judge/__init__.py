"""From candidates to items."""
