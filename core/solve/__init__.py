"""Numerical methods that photos, footage and scans share."""
