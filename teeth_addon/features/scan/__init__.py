"""Importing a dental scan."""
