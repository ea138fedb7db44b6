"""Reading a product from a page that has no parser of its own."""
