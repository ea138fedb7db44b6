"""What a page says about itself: its title, date, author, description, canonical URL and language."""
