"""Gums alone, around teeth that may have been edited since the fit."""

from collections.abc import Mapping

from ..errors import InputError
from ..geometry.mesh import Mesh
from ..model.numbers import Row
from ..model.template import VERTEX_COUNT
from ..surface.gums import with_gums


def deform_gums(teeth: Mapping[int, Mesh]) -> dict[Row, Mesh]:
    """Gums that follow these teeth's gum lines, and close over where a tooth is absent."""
    for fdi, tooth in teeth.items():
        if len(tooth.vertices) != VERTEX_COUNT:
            raise InputError(f"tooth {fdi}: vertices were added or removed, so its gum line is lost; only move them")
    return with_gums({fdi: tooth.vertices for fdi, tooth in teeth.items()}).gums
