"""Dental scans: finding and numbering their teeth, registration, cusps, landmarks and statistics."""
