"""Lay gums around teeth that may have been edited since the fit."""

from collections.abc import Mapping

from ..geometry.mesh import Mesh
from ..model.mouth import Mouth, check_topology
from ..model.numbers import Row
from ..surface.gums import with_gums


def deform_gums(teeth: Mapping[int, Mesh]) -> dict[Row, Mesh]:
    """Return gums that follow these teeth's gum lines, and close over where a tooth is absent."""
    check_topology(mouth := Mouth(dict(teeth), {}))
    return with_gums(mouth.tooth_vertices).gums
