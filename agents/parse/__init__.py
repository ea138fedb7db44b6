"""Products from pages: automatically, or by a site's parser."""
