"""Designing: a list of treatments, their previews, and handles on the photo."""
