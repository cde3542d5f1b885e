"""Each command's arguments, and the job that they are handed to.

A job is imported when its command runs, so that help is instant and thread limits precede numpy.
"""

from . import batch, design, export, fit, replace, restore, scan, track

MODULES = (fit, track, scan, design, restore, replace, export, batch)
