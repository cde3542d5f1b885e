"""The lips in footage: their opening, and the surface round it."""
