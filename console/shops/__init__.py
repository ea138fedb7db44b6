"""Publishing and trying shops' parsers."""
