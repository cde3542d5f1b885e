"""Restoring teeth, and the look of the materials."""
