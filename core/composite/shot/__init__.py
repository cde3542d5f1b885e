"""Putting any teeth into any frame of a clip.

The plate and its original teeth give each frame a set of plate layers, which hold nothing of the new teeth. Our ray
caster or Blender then draws the new teeth onto them.
"""

GUM_FADE_MM = 1.5
"""Gum fades into the dark from this far before its farthest distance to as far beyond it."""
HOLLOW_SIGMA_MM, HOLLOW_MM = 0.9, 1.6
HOLLOW = (-0.5, -0.62, -0.75)
"""Enamel that lies HOLLOW_MM behind the mean of that within about HOLLOW_SIGMA_MM loses this log colour."""
