"""A page's main text, Markdown and metadata."""
