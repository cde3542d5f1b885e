"""Any teeth in any frame of a shot.

The plate and its original teeth give a `Stage` for each frame, which holds nothing of the new teeth. Our ray caster or
Blender then draws those onto it.
"""

GUM_FADE_MM = 1.5
"""Gum fades into the dark from this far before a stage's farthest distance to as far beyond it."""
HOLLOW_SIGMA_MM, HOLLOW_MM = 0.9, 1.6
HOLLOW = (-0.5, -0.62, -0.75)
"""Enamel that lies HOLLOW_MM behind the mean of that within about HOLLOW_SIGMA_MM loses this log colour."""
