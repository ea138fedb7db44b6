"""tidecrawl against Scrapy on one simulated web."""
