"""From responses to pages: their text, metadata and the user's analyses."""
