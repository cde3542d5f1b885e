"""Finding a character's mouth and what moves it, by shape and motion. Names only break ties."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ....core.bridge.scene import Array, unit
from ....core.errors import InputError
from ...blender.borrowed import borrowed
from ...blender.types import MeshObject
from ...scene.character.jaw import Moves
from ...scene.character.survey import Character
from .anatomy import Anatomy, dissect, with_patches
from .arch import Arch, find_arch
from .controls import Motion, find_jaw, lower_row_keys, smile_keys, tongue_has_controls
from .skin import outer_skin
from .surface import Surface, read_surface

DENTAL = re.compile(r"teeth|tooth|(?<![a-z])gums?(?![a-z])|gingiva", re.IGNORECASE)
SPACING = 0.008
"""The old upper row is sampled this many of its widths apart, which is half a millimetre."""
LAUGH = 0.45
"""A laugh is a smile with this much of the key that opens the jaw."""


@dataclass(frozen=True, eq=False)
class OldMouth:
    """A character's own mouth at rest: a mask of its `triangles`, and points in the world on its `upper_row`.

    `dental` masks each mesh's vertices of teeth and gums, and `everything` those of the tongue too. A good tongue is a
    piece of its own, with controls of its own. `skins` are the outer skin's triangles (m, 3, 3) in the arch's frame,
    at rest, in a smile and in a laugh.
    """

    arch: Arch
    skins: list[Array]
    triangles: Array
    upper_row: Array
    lower_row: Moves
    dental: dict[MeshObject, Array]
    everything: dict[MeshObject, Array]
    has_tongue: bool
    has_good_tongue: bool


def own_axes(character: Character) -> Array:
    return unit(np.array(character.root.matrix_world)[:3, :3].T).T


def read_character(character: Character, old_teeth: MeshObject | None) -> Surface:
    """Return the meshes that render, and any teeth that the artist has hidden already."""
    if old_teeth and (old_teeth.type != "MESH" or not old_teeth.data.polygons):
        raise InputError("has no faces", "choose the mesh of the old teeth", old_teeth.name)
    meshes = [mesh for mesh in character.meshes if not mesh.hide_render or DENTAL.search(mesh.name)]
    meshes += [old_teeth] if old_teeth and old_teeth not in meshes else []
    with borrowed((mesh, "hide_viewport", False) for mesh in meshes if mesh.hide_viewport):
        return read_surface(meshes)


def find_mouth(
    character: Character, surface: Surface, old_teeth: MeshObject | None
) -> tuple[Character, OldMouth | None]:
    """Return the character at rest with the controls of its jaw, and its mouth if it has teeth."""
    named = np.zeros(len(surface.points), bool)
    for mesh, span in surface.spans.items():
        named[span] = mesh == old_teeth if old_teeth else bool(DENTAL.search(mesh.name))
    arch = find_arch(surface, named[surface.triangles[:, 0]], [own_axes(character), np.eye(3)])
    if arch is None:
        return character, None
    character, arch, moves = find_jaw(character, surface, with_patches(surface, arch))
    outer = outer_skin(surface, arch)
    anatomy = dissect(surface, arch, moves, outer)
    if not anatomy.upper.any():
        return character, None
    skins = _skins(character, surface, arch, outer & ~(anatomy.dental | anatomy.tongue))
    return _with_motion(character, surface, arch, anatomy, skins)


def find_jaw_by_skin(character: Character, surface: Surface, axes: Array, front: Array, width: float) -> Character:
    """Return a character that has no teeth with the bones or the key that move the skin round this place."""
    nothing = np.zeros(len(surface.triangles), bool)
    return find_jaw(character, surface, Arch(axes, front, width, surface.pieces, nothing))[0]


def _skins(character: Character, surface: Surface, arch: Arch, outer: Array) -> list[Array]:
    smile, opening = smile_keys(character, surface, arch), character.links.get("jawOpen", "")
    motion = Motion(character, surface, surface.vertices_of(outer), [*smile, opening])
    poses = [surface.points.copy() for _ in range(3)]
    for points, share in zip(poses[1:], (0, LAUGH), strict=True):
        points[motion.indices] += sum(steps * (1 if name in smile else share) for name, steps in motion.steps.items())
    return [arch.local(points[surface.triangles[outer]]) for points in poses]


def _with_motion(
    character: Character, surface: Surface, arch: Arch, anatomy: Anatomy, skins: list[Array]
) -> tuple[Character, OldMouth]:
    """Link every key that moves the old lower row. With a jaw bone, no other key is linked."""
    motion = Motion(character, surface, surface.vertices_of(anatomy.dental | anatomy.tongue))
    upper, lower, tongue = (
        motion.among(surface.vertices_of(m)) for m in (anatomy.upper, anatomy.lower, anatomy.tongue)
    )
    moving = lower_row_keys(motion, upper, lower, arch.width)
    links = {name: theirs for name, theirs in character.links.items() if theirs in moving or not character.lower}
    links |= {theirs: theirs for theirs in moving if theirs not in links.values() and theirs not in links}

    def only_in(triangles: Array) -> dict[MeshObject, Array]:
        return surface.own_vertices(surface.vertices_of(triangles) & ~surface.vertices_of(~triangles))

    return replace(character, links=links), OldMouth(
        arch,
        skins,
        anatomy.dental | anatomy.tongue,
        surface.samples(anatomy.upper, SPACING * arch.width),
        {name: (motion.points[lower], motion.steps[name][lower]) for name in moving},
        only_in(anatomy.dental),
        only_in(anatomy.dental | anatomy.tongue),
        bool(anatomy.tongue.any()),
        not anatomy.is_fused and tongue_has_controls(motion, tongue, upper | lower, arch.width),
    )
