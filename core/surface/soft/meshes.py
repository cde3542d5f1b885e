"""All of a mouth's soft parts, by name."""

from collections.abc import Collection

from ...geometry.mesh import Mesh
from ...model.gum_template import GUMS
from ...model.mouth import Mouth
from ...model.numbers import ROWS
from ...model.template import VERTEX_COUNT
from .arches import arches_of
from .lining import lay_lining
from .saliva import lay_saliva
from .tongue import lay_tongue


def soft_meshes(mouth: Mouth, without: Collection[str] = ()) -> dict[str, Mesh]:
    """Return "tongue", "lining", "saliva-upper" and "saliva-lower", in the mouth's frame with the bite closed.

    `without` names those of "tongue", "lining" and "saliva" to leave out. They are laid from the templates' vertices,
    so a mouth that lacks a gum or has been remeshed has none. A row without teeth has no saliva.
    """
    if not has_templates(mouth):
        return {}
    meshes = {}
    if not {"tongue", "lining"} <= set(without):
        arches = arches_of(mouth)
        lining = lay_lining(mouth, arches)
        if "tongue" not in without:
            meshes["tongue"] = lay_tongue(mouth, arches, lining)
        if "lining" not in without:
            meshes["lining"] = lining
    if "saliva" not in without:
        meshes |= {f"saliva-{row}": line for row in ROWS if (line := lay_saliva(mouth, row))}
    return meshes


def has_templates(mouth: Mouth) -> bool:
    has_gums = all(row in mouth.gums and len(mouth.gums[row].vertices) == GUMS[row].vertex_count for row in ROWS)
    return has_gums and all(len(tooth.vertices) == VERTEX_COUNT for tooth in mouth.teeth.values())
