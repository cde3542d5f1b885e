"""Builds the shipped prior: `python -m training.prior`."""
