"""Building a mouth's objects from a result, updating them under the artist's edits, and reading them back."""
