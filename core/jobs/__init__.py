"""Whole tasks, shared by the command, the sidebar and Python. This file stays light: the command's help reads it."""

from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "assets" / "sample"
TEXTURE_SIZE = 2048
"""Pixels along a side of each map, unless the user chooses another of TEXTURE_SIZES."""
TEXTURE_SIZES = (512, 1024, 2048, 4096)
