"""Whole tasks, shared by the command, the sidebar and Python. This file stays light: the command's help reads it."""

from pathlib import Path
from typing import Final, Literal

SAMPLE = Path(__file__).parents[1] / "assets" / "sample"
TEXTURE_SIZE = 2048
"""Pixels along a side of each map, unless the user chooses another of TEXTURE_SIZES."""
TEXTURE_SIZES = (512, 1024, 2048, 4096)
AUTO: Final = "auto"
TextureSize = int | Literal["auto"] | None
"""None means no maps. AUTO keeps the maps that a mouth has, and bakes any new ones at TEXTURE_SIZE."""


def size_to_bake(size: TextureSize) -> int | None:
    return TEXTURE_SIZE if size == AUTO else size
