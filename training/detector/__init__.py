"""Trains the detector: `python -m training.detector`."""
