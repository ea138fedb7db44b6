"""What a crawl records about itself: the frontier, its hosts, its progress and its database."""
