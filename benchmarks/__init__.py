"""Measurements of accuracy and speed. They need the data in CUSPID_DATA."""
