"""The look of the materials."""
