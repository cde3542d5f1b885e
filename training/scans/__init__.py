"""Synthetic scans, and the networks and landmarks that are learnt from them."""
