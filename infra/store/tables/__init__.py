"""The SQL that reads and maintains each kind of row."""
