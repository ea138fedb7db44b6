"""How right tidecrawl is on the public test data."""
