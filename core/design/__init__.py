"""Treatments of a mouth: new teeth, veneers, straightening, gums, shades and effects.

This file imports nothing, because the command's help and the sidebar read it.
"""

ALTERNATIVES = 3
LIMITS = {"width": (-3, 3), "length": (-4, 4), "shade": (-12, 12), "alternatives": (0, 9), "pick": (0, 9)}
"""The range of each option: in mm, in steps of shade, or in alternatives."""

PREVIEWS, COMPARISONS, SOLIDS, ALTERNATIVES_PICTURE = "previews", "before-after", "stl", "alternatives.jpg"
DESIGN_FILE, HANDOUTS = "design.json", ("handout.pdf", "handout.png")
MOCK_UP, SCAN_PICTURE = "mock-up-{}.stl", "scan.jpg"
"""Names within the folder of a result that is restored or designed."""
