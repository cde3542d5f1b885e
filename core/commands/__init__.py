"""Each command's arguments, and the job that they are handed to.

A job is imported when its command runs, so that help is instant and thread limits precede numpy.
"""

from . import batch, export, fit, replace, restore, scan, track

MODULES = (fit, track, scan, restore, replace, export, batch)
