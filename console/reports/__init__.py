"""What both front ends tell of a crawl."""
