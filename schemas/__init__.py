"""Messages, settings, URL identity and migrations. Imports nothing else of tidecrawl."""
