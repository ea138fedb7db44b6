"""What the library's `Crawl` does: it holds a crawl's services for as long as a program needs them."""
