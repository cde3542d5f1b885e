"""One module for each command: its arguments, and the job that they are handed to.

A job is imported when its command runs, so that help is instant and thread limits precede numpy.
"""

from . import bake, batch, fit, posterior, restore, scan, track

MODULES = (fit, track, scan, bake, restore, posterior, batch)
