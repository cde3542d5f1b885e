"""Dental scans: finding and numbering their teeth, registration, cusps, landmarks and statistics.

The sidebar imports this file, so it imports nothing itself.
"""

SUFFIXES = (".stl", ".ply", ".obj")
