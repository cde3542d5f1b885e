"""New teeth for a mouth: what its other teeth say of them, and how they are seated among those.

This file stays light: the command's help and the sidebar read it.
"""

ALTERNATIVES = 3
LIMITS = {"width": (-3, 3), "length": (-4, 4), "shade": (-12, 12), "alternatives": (0, 9), "pick": (0, 9)}
"""In mm, in steps of shade, and in alternatives."""

PREVIEWS, COMPARISONS, SOLIDS, ALTERNATIVES_PICTURE = "previews", "before-after", "stl", "alternatives.jpg"
"""In a restored result's folder."""
