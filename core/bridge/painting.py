"""Maps for the soft parts of a mouth that was baked without them."""

from dataclasses import replace
from pathlib import Path

from ..result.reading import TEXTURES, read_result
from ..result.soft import soft_parts, soft_textures
from ..surface.textures import save_maps


def paint_soft_parts(folder: Path) -> None:
    """Add the tongue's and the lining's maps to a scratch copy of a result."""
    result = replace(read_result(folder), without=frozenset({"saliva"}))
    save_maps(soft_textures(result, soft_parts(result)), folder / TEXTURES)
