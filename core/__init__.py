"""Cuspid: a person's own teeth and gums from photos."""
