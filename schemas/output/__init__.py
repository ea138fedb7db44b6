"""What the stages give to users: pages, links, results and changes."""
