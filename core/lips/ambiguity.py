"""Relief, known only up to a scale and a plane, made into mm by the teeth and by the head's motion."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, dot, smoothstep, unit
from ..geometry.cameras import project
from ..geometry.transforms import apply
from ..model.footage import Track
from ..model.lips import AROUND, RINGS
from .reading import FACE
from .stage import CENTRE_MM, plate_from_stage
from .steady import places_in
from .surface import Arches, Sheet, sheet_of, thickness_mm

USUAL_MM, TEETH_MM, PARALLAX_MM = 4.0, 2.0, 2.0
"""How far a vertex may be from a usual face, from resting on the tooth behind it, and at best from its parallax."""
RESTING_MM, BEHIND_MM = 9.0, (2.0, 0.0)
"""A lip rests on the teeth within this of its edge, unless they lie this much deeper than that would need."""
GRAZING_MM = (40.0, 22.0)
"""So far behind its nearest point a cheek is seen edge-on, or is already the backdrop."""
EARLIER = 12
"""Parallax is measured against the most telling of this many frames."""
SLIP_MM, SLIP_SHARE = 0.25, 0.35
"""Skin seems to slip by this much, and by this share of what the lips have moved."""
BLOCK, MEMORY = 48, 0.7
"""Frames that share a λ, and how much of what the earlier blocks said is kept."""
TRUST = 0.45
"""The network's share against a usual face, if it explains all that the teeth and the parallax say."""
TRUST_FROM_MM = (-8.0, 14.0)
"""That share rises over these distances from the lip line, beside which the teeth tell more."""


@dataclass(frozen=True, eq=False)
class Look:
    """One frame: its lip `line` on the stage, and in FACE its `grey` picture, what is `hidden`, and the `relief`."""

    frame: int
    line: Array
    grey: Array
    hidden: Array
    relief: Array


@dataclass(frozen=True, eq=False)
class Told:
    """Per vertex: the `relief`, how `valid` it is, and what the teeth say as (precision, precision times mm)."""

    sheet: Sheet
    relief: Array
    valid: Array
    teeth: Array


def reliefs_mm(looks: Iterable[Look], track: Track, arches: Arches) -> Iterator[Array]:
    """For each look, how much farther than a usual face each vertex is."""
    looks, parallax, sums = iter(looks), np.zeros((2, len(RINGS), AROUND)), np.zeros(3)
    earlier: deque[Look] = deque(maxlen=EARLIER)
    while True:
        block, parallax, sums = [], MEMORY * parallax, MEMORY * sums
        for look in islice(looks, BLOCK):
            block.append(told := _told(look, track, arches))
            parallax += _parallax(look, earlier, told, track)
            earlier.append(look)
        if not block:
            return
        tempered = parallax / (1 + parallax[0] * PARALLAX_MM**2)
        parts = [_unplaned(told, told.teeth + tempered) for told in block]
        for weight, relief, usual, said, _ in parts:
            known = usual + said
            sums += [np.sum(weight * a * b) for a, b in ((relief, relief), (relief, known), (known, known))]
        scale = max(sums[1], 0) / (sums[0] + 1e-9)
        trust = TRUST * scale * sums[1] / (sums[2] + 1e-9)
        for told, (_, relief, usual, said, plane) in zip(block, parts, strict=True):
            share = trust * told.valid * smoothstep(told.sheet.from_line_mm, *TRUST_FROM_MM)
            said = gaussian_filter(said, (1, 2), mode=("nearest", "wrap"))
            yield plane + said + share * (scale * relief - usual - said)


def _unplaned(told: Told, evidence: Array) -> tuple[Array, ...]:
    """The weights; the relief, the usual face and the evidence, each less its best plane; and the evidence's plane."""
    precision = evidence[0] + USUAL_MM**-2
    weight = precision * (told.valid + 1e-3)
    basis = np.dstack([told.sheet.place, np.ones_like(weight)]).reshape(-1, 3)
    unrolled = told.sheet.usual + thickness_mm(told.sheet.from_line_mm)  # The roll is too fine for the network.
    values = np.stack([told.relief, unrolled, evidence[1] / precision]).reshape(3, -1)
    weighted = basis.T * weight.ravel()
    planes = (basis @ np.linalg.solve(weighted @ basis, weighted @ values.T)).T
    return weight, *(values - planes).reshape(3, *weight.shape), planes[2].reshape(weight.shape)


def _told(look: Look, track: Track, arches: Arches) -> Told:
    sheet = sheet_of(track, look.frame, look.line, arches)
    where = apply(FACE.window_from_stage, sheet.place).astype(np.float32)
    shown = cv2.blur(cv2.erode((~look.hidden).astype(np.float32), np.ones((3, 3)), borderValue=(0,)), (5, 5))
    relief = cv2.remap(look.relief, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    facing = smoothstep(sheet.usual - sheet.usual.min(), *GRAZING_MM)
    return Told(sheet, relief, facing * cv2.remap(shown, where, None, cv2.INTER_LINEAR), _resting(sheet))


def _resting(sheet: Sheet) -> Array:
    near = sheet.from_line_mm < RESTING_MM
    teeth = sheet.teeth[sheet.teeth[:, 2] < np.percentile(sheet.teeth[:, 2], 50)]
    plane = teeth[:, :2] / teeth[:, 2:] * (middle := np.median(teeth[:, 2]))
    behind = cKDTree(plane).query(sheet.rays[near][:, :2] * middle, 4, distance_upper_bound=2.5)[1]
    depth = np.r_[teeth[:, 2], teeth[:, 2].max() + 100][behind].min(axis=1)
    offset, said = depth - thickness_mm(sheet.from_line_mm[near]) - sheet.usual[near], np.zeros((2, *near.shape))
    said[0][near] = smoothstep(offset, *BEHIND_MM) / TEETH_MM**2
    said[1][near] = said[0][near] * offset
    return said


def _parallax(look: Look, earlier: Sequence[Look], told: Told, track: Track) -> Array | float:
    """Skin that is nearer than we thought moves farther as the head turns. A slip of the track moves all of it alike,
    so this says nothing of the face's mean depth."""

    def slip_mm(other: Look) -> float:
        return float(SLIP_MM + SLIP_SHARE * np.abs(other.line - look.line).max())

    def turn(other: Look) -> float:
        return float(np.linalg.norm(_towards_eye(track, other.frame) - _towards_eye(track, look.frame)))

    other = max(earlier, key=lambda each: turn(each) / slip_mm(each), default=None)
    if other is None or turn(other) * 5 * USUAL_MM < slip_mm(other):
        return 0.0
    sheet, poses = told.sheet, [track.moments[each.frame].upper for each in (other, look)]
    points = apply(poses[0] @ np.linalg.inv(poses[1]), sheet.rays * np.add.outer([0, 1], sheet.usual)[..., None])
    usual, deeper = apply(
        np.linalg.inv(plate_from_stage(track, other.frame)), project(track.K, track.distortion, points)
    )
    where = apply(FACE.window_from_stage, sheet.place).astype(np.float32)
    found = cv2.remap(places_in(other.grey, look.grey), where, None, cv2.INTER_LINEAR)
    slope, miss = deeper - usual, apply(FACE.stage_from_window, found) - usual
    miss -= np.average(miss.reshape(-1, 2), axis=0, weights=told.valid.ravel() + 1e-6)
    aside = (slope[..., 0] * miss[..., 1] - slope[..., 1] * miss[..., 0]) ** 2 / (dot(slope, slope) + 1e-12)
    likely = 1 / (1 + dot(miss, miss) / (dot(slope, slope) * (2 * USUAL_MM) ** 2 + SLIP_MM**2))
    weight = told.valid * likely / (slip_mm(other) ** 2 + aside + np.median(aside)) / EARLIER
    return np.array([weight * dot(slope, slope), weight * dot(slope, miss)])


def _towards_eye(track: Track, frame: int) -> Array:
    pose = track.moments[frame].upper
    return unit(apply(pose, CENTRE_MM)) @ pose[:3, :3]
