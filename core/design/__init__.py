"""New teeth for a mouth: what its other teeth say of them, and how they are seated among those.

This file imports nothing, because the command's help and the sidebar read it.
"""

ALTERNATIVES = 3
LIMITS = {"width": (-3, 3), "length": (-4, 4), "shade": (-12, 12), "alternatives": (0, 9), "pick": (0, 9)}
"""The range of each option: in mm, in steps of shade, or in alternatives."""

PREVIEWS, COMPARISONS, SOLIDS, ALTERNATIVES_PICTURE = "previews", "before-after", "stl", "alternatives.jpg"
"""Names within a restored result's folder."""
