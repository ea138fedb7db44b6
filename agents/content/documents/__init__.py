"""Reads the bodies that are not HTML: PDF, Word, PowerPoint, Excel, Markdown and plain text."""
