"""The names of a mouth's soft parts."""

from typing import Literal, get_args

SoftPart = Literal["tongue", "lining", "saliva"]
SOFT_PARTS: tuple[SoftPart, ...] = get_args(SoftPart)
"""Each of these can be left out."""
SOFT_MESHES = "tongue", "lining", "saliva-upper", "saliva-lower"
SOFT_ATLASES = "tongue", "lining"


def part_of(mesh: str) -> str:
    """Return the soft part that one of SOFT_MESHES belongs to."""
    return mesh.partition("-")[0]


def title_of(mesh: str) -> str:
    """Return what one of SOFT_MESHES is called in a scene."""
    return mesh.replace("-", " ").capitalize()
