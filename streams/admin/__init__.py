"""Topics, ACLs, consumer groups and offsets."""
