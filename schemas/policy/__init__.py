"""Which URLs are taken, and on what terms: rules, the bounds of a walk, and exemptions."""
