"""Whole heads with a mouth bag, as characters have them, in which no name says what anything is. Sizes are in mm."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from cuspid.geometry.arrays import smoothstep
from cuspid.geometry.transforms import apply, rigid
from cuspid.model.template import grid_quads, quads
from tests.support.characters import TEETH, armature, mesh

RINGS = np.array(
    [
        # Half width, top, bottom, y on the midline, and how much further back its sides are.
        [1, 1, -1, 80, 0],
        [26, 18, -22, 65, 0],
        [34, 22, -24, 30, 5],
        [32, 20, -22, -23, 32],
        [25, -1.8, -2.2, -23.5, 16],
        [25, -1.9, -2.1, -30, 13],  # The lips meet.
        [30, 7, -11, -33, 17],
        [38, 18, -22, -31, 24],
        [48, 35, -42, -31, 36],
        [66, 80, -58, -22, 62],
        [72, 130, -62, 70, 0],
        [50, 110, -40, 130, 0],
        [1, 30, 28, 150, 0],
    ]
)
BAG_RINGS = 5
OPENING = rigid(np.array([0.35, 0, 0]), np.zeros(3), np.array([0, 60, 35]))
EDGE = np.mean([tooth[tooth[:, 2] < tooth[:, 2].min() + 0.5].mean(axis=0) for tooth in (TEETH[11], TEETH[21])], axis=0)
"""The middle of the upper incisors' edges, in every kind of teeth."""


@dataclass
class Piece:
    """`jaw` is how far each point goes with the jaw."""

    kind: str
    points: np.ndarray
    quads: np.ndarray
    jaw: np.ndarray


def sheet(kind, grid, jaw, closed=False):
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    faces = grid_quads(np.c_[index, index[:, 0]] if closed else index)
    return Piece(kind, grid.reshape(-1, 3), faces, np.broadcast_to(jaw, index.shape).ravel())


def skin(rings=RINGS):
    turn = (np.arange(32) + 0.5) * np.pi / 16
    half, top, bottom, y, bend = rings.T[..., None]
    x, up = np.cos(turn), np.sin(turn)
    grid = np.dstack([half * x, y + bend * x**2, (top + bottom) / 2 + (top - bottom) / 2 * up])
    reach = np.interp(np.arange(len(rings)), [0, 2, 9, 11], [0.2, 1, 1, 0])[:, None]
    return sheet("skin", grid, smoothstep(up, 0.15, -0.15) * reach, closed=True)


def ball(kind, centre, radii, jaw):
    turn, lift = np.meshgrid(np.arange(12) * np.pi / 6, np.linspace(-1.5, 1.5, 7))
    grid = np.dstack([np.cos(lift) * np.sin(turn), np.cos(lift) * np.cos(turn), np.sin(lift)])
    return sheet(kind, grid * radii + centre, jaw, closed=True)


def horseshoe(section, depth=1.0):
    """A grid along the arch, with points this far in from its outside and at these heights."""
    turn = np.linspace(-depth, depth, 13)[:, None] * 1.5
    inward, z = np.transpose(section)
    x, y = (28 - inward) * np.sin(turn), EDGE[1] + 40 - (40 - inward) * np.cos(turn)
    return np.dstack(np.broadcast_arrays(x, y, z + EDGE[2]))


def ribbons():
    """A game character's: a strip for each row, which ends at the first molars, and a loose tongue."""
    upper, lower = horseshoe([(0, 0), (-0.3, 6), (0.5, 14)], 0.85), horseshoe([(2, 0), (2.5, -7), (5, -15)], 0.85)
    return [sheet("teeth", upper, 0), sheet("teeth", lower, 1), ball("tongue", [0, 22, -6], [16, 30, 5], 1)]


def modelled():
    """A film character's: loose teeth with roots, and gums of which the lower is one piece with the tongue."""
    coarse = quads(4)
    used = np.unique(coarse)
    faces = np.searchsorted(used, coarse)
    teeth = [Piece("teeth", points[used], faces, np.full(len(used), fdi > 30)) for fdi, points in TEETH.items()]
    upper = horseshoe([(0, 22), (-1, 9), (8, 9), (15, 18), (27.9, 20)])
    lower = horseshoe([(4, -20), (2, -8), (9, -8), (12, -14), (13, -4), (20, 0), (27.9, 1)])
    return [*teeth, sheet("gums", upper, 0), sheet("gums", lower, 1)]


def build(groups, by_bones=False, frame=None, per_mm=0.001):
    """Return the root and an object for each group of pieces. `frame` turns the data, so that it faces any way.

    The jaw is a bone or key "k1". Key "k2" is a smile, "k3" half opens the jaw and "k4" puts out a loose tongue.
    """
    from_mm = np.diag([per_mm] * 3 + [1]) @ (np.eye(4) if frame is None else frame)
    places = {"b0": ([0, 60, -90], ""), "b1": ([0, 60, 0], "b0"), "b2": ([0, 60, 35], "b1")}
    rig = by_bones and armature({name: (apply(from_mm, np.array(at)), parent) for name, (at, parent) in places.items()})
    objects = []
    for number, pieces in enumerate(groups):
        made = mesh(f"m{number}", *((apply(from_mm, piece.points), piece.quads) for piece in pieces))
        points, jaw = np.vstack([piece.points for piece in pieces]), np.concatenate([piece.jaw for piece in pieces])
        kinds = np.concatenate([[piece.kind] * len(piece.points) for piece in pieces])[:, None]
        opened = (apply(OPENING, points) - points) * jaw[:, None]
        corner = np.exp(-np.square((np.abs(points + [0, 17, 2]) - [25, 0, 0]) / 12).sum(axis=1))[:, None]
        steps = {"k2": corner * (kinds == "skin") * (np.sign(points) * [7, 0, 0] + [0, 3, 5])}
        steps["k4"] = (kinds == "tongue") * [0, -25, 0]
        if rig:
            for name, weights in (("b1", 1.0 - jaw), ("b2", 1.0 * jaw)):
                group = made.vertex_groups.new(name=name)
                for weight in np.unique(weights[weights > 0]):
                    group.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")
            made.modifiers.new("x", "ARMATURE").object = rig
        else:
            steps |= {"k1": opened, "k3": opened / 2}
        made.shape_key_add(name="k0")
        for name, step in steps.items():
            key = made.shape_key_add(name=name, from_mix=False)
            key.value = 0
            key.data.foreach_set("co", apply(from_mm, points + step).ravel())
        made.parent = rig or (objects[0] if objects else None)
        objects.append(made)
    return rig or objects[0], objects


def eyes():
    return [ball("eye", [side * 32, -2, 68], [12, 12, 12], 0) for side in (1, -1)]


def set_key(name, value):
    for block in bpy.data.shape_keys:
        if "k0" in block.key_blocks and name in block.key_blocks:
            block.key_blocks[name].value = value


def open_jaw(root):
    """Open the jaw by OPENING, in a head that was built in metres without a frame."""
    if root.type == "ARMATURE":
        motion = Matrix(OPENING.tolist())
        motion.translation /= 1000
        bone = root.pose.bones["b2"]
        bone.matrix_basis = bone.bone.matrix_local.inverted() @ motion @ bone.bone.matrix_local
    else:
        set_key("k1", 1)
