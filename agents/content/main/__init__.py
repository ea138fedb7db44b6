"""Which of a page's text is its main content, and what kind of page it is."""
