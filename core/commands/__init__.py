"""One module for each command: its arguments, and the job that they are handed to.

A job is imported when its command runs, so that help is instant and thread limits precede numpy.
"""

from . import bake, batch, fit, lips, posterior, replace, restore, scan, track

MODULES = (fit, track, lips, scan, bake, restore, replace, posterior, batch)
