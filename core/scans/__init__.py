"""Dental scans: finding and numbering their teeth, registration, cusps, landmarks and statistics.

This file stays light: the sidebar reads it.
"""

SUFFIXES = (".stl", ".ply", ".obj")
