"""From responses to the links to follow."""
