"""Photos and colour."""
