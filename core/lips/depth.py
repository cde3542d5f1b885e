"""The relief is known only up to a scale and a plane. The teeth and the head's parallax turn it into mm."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, dot, smoothstep, unit
from ..geometry.transforms import apply
from ..model.footage import Track
from ..model.lips import AROUND, RINGS
from .face_plane import CENTRE_MM, plate_from_face
from .reading import FACE
from .steady import places_in
from .surface import Arches, LipGrid, grid_of, thickness_mm

USUAL_MM, TEETH_MM, PARALLAX_MM = 4.0, 2.0, 2.0
"""A vertex's standard deviations: from the mean face, from resting on a tooth, and at best from parallax."""
RESTING_MM, BEHIND_MM = 9.0, (2.0, 0.0)
"""A lip rests on the teeth within this distance of its edge, unless they lie this much too deep for that."""
GRAZING_MM = (40.0, 22.0)
"""This far behind the face's nearest point, a cheek is seen edge-on or is already the backdrop."""
EARLIER = 12
"""Parallax is measured against the most informative of this many earlier frames."""
SLIP_MM, SLIP_SHARE = 0.25, 0.35
"""Skin seems to slip by this much, and by this share of what the lips have moved."""
BLOCK, MEMORY = 48, 0.7
"""This many frames share the relief's scale, and this share of the earlier blocks' evidence is kept."""
TRUST = 0.45
"""This is the network's weight against the mean face, if it explains all of the teeth's and the parallax's evidence."""
TRUST_FROM_MM = (-8.0, 14.0)
"""That weight rises over these distances from the lip line, because beside it the teeth tell more."""


@dataclass(frozen=True, eq=False)
class FaceFrame:
    """One frame's lip `line` in the face plane and, cropped to FACE, its `grey` picture, `hidden` mask and `relief`."""

    frame: int
    line: Array
    grey: Array
    hidden: Array
    relief: Array


@dataclass(frozen=True, eq=False)
class DepthCues:
    """Per vertex: the `relief`, how `valid` it is, and the `teeth`'s evidence as (precision, precision times mm)."""

    grid: LipGrid
    relief: Array
    valid: Array
    teeth: Array


def reliefs_mm(face_frames: Iterable[FaceFrame], track: Track, arches: Arches) -> Iterator[Array]:
    """Yield for each frame how much farther each vertex is than on the mean face."""
    face_frames, parallax, sums = iter(face_frames), np.zeros((2, len(RINGS), AROUND)), np.zeros(3)
    earlier: deque[FaceFrame] = deque(maxlen=EARLIER)
    while True:
        block, parallax, sums = [], MEMORY * parallax, MEMORY * sums
        for face in islice(face_frames, BLOCK):
            block.append(cues := _cues(face, track, arches))
            parallax += _parallax(face, earlier, cues, track)
            earlier.append(face)
        if not block:
            return
        tempered = parallax / (1 + parallax[0] * PARALLAX_MM**2)
        parts = [_without_planes(cues, cues.teeth + tempered) for cues in block]
        for weight, relief, usual, evidence_mm, _ in parts:
            known = usual + evidence_mm
            sums += [np.sum(weight * a * b) for a, b in ((relief, relief), (relief, known), (known, known))]
        scale = max(sums[1], 0) / (sums[0] + 1e-9)
        trust = TRUST * scale * sums[1] / (sums[2] + 1e-9)
        for cues, (_, relief, usual, evidence_mm, plane) in zip(block, parts, strict=True):
            share = trust * cues.valid * smoothstep(cues.grid.from_line_mm, *TRUST_FROM_MM)
            evidence_mm = gaussian_filter(evidence_mm, (1, 2), mode=("nearest", "wrap"))
            yield plane + evidence_mm + share * (scale * relief - usual - evidence_mm)


def _without_planes(cues: DepthCues, evidence: Array) -> tuple[Array, ...]:
    """Return the weights; the relief, mean face and evidence, each less its best plane; and the evidence's plane."""
    precision = evidence[0] + USUAL_MM**-2
    weight = precision * (cues.valid + 1e-3)
    basis = np.dstack([cues.grid.place, np.ones_like(weight)]).reshape(-1, 3)
    unrolled = cues.grid.usual + thickness_mm(cues.grid.from_line_mm)  # The roll is too fine for the network.
    values = np.stack([cues.relief, unrolled, evidence[1] / precision]).reshape(3, -1)
    weighted = basis.T * weight.ravel()
    planes = (basis @ np.linalg.solve(weighted @ basis, weighted @ values.T)).T
    return weight, *(values - planes).reshape(3, *weight.shape), planes[2].reshape(weight.shape)


def _cues(face: FaceFrame, track: Track, arches: Arches) -> DepthCues:
    grid = grid_of(track, face.frame, face.line, arches)
    where = apply(FACE.crop_from_face, grid.place).astype(np.float32)
    shown = cv2.blur(cv2.erode((~face.hidden).astype(np.float32), np.ones((3, 3)), borderValue=(0,)), (5, 5))
    relief = cv2.remap(face.relief, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    facing = smoothstep(grid.usual - grid.usual.min(), *GRAZING_MM)
    return DepthCues(grid, relief, facing * cv2.remap(shown, where, None, cv2.INTER_LINEAR), _resting(grid))


def _resting(grid: LipGrid) -> Array:
    near = grid.from_line_mm < RESTING_MM
    teeth = grid.teeth[grid.teeth[:, 2] < np.percentile(grid.teeth[:, 2], 50)]
    plane = teeth[:, :2] / teeth[:, 2:] * (middle := np.median(teeth[:, 2]))
    behind = cKDTree(plane).query(grid.rays[near][:, :2] * middle, 4, distance_upper_bound=2.5)[1]
    depth = np.r_[teeth[:, 2], teeth[:, 2].max() + 100][behind].min(axis=1)
    offset, evidence_mm = depth - thickness_mm(grid.from_line_mm[near]) - grid.usual[near], np.zeros((2, *near.shape))
    evidence_mm[0][near] = smoothstep(offset, *BEHIND_MM) / TEETH_MM**2
    evidence_mm[1][near] = evidence_mm[0][near] * offset
    return evidence_mm


def _parallax(face: FaceFrame, earlier: Sequence[FaceFrame], cues: DepthCues, track: Track) -> Array | float:
    """Return the evidence of parallax: skin that is nearer than expected moves farther as the head turns.

    A slip of the track moves all of the skin alike, so this tells nothing of the face's mean depth.
    """

    def slip_mm(other: FaceFrame) -> float:
        return float(SLIP_MM + SLIP_SHARE * np.abs(other.line - face.line).max())

    def turn(other: FaceFrame) -> float:
        return float(np.linalg.norm(_towards_eye(track, other.frame) - _towards_eye(track, face.frame)))

    other = max(earlier, key=lambda each: turn(each) / slip_mm(each), default=None)
    if other is None or turn(other) * 5 * USUAL_MM < slip_mm(other):
        return 0.0
    grid, poses = cues.grid, [track.moments[each.frame].upper for each in (other, face)]
    points = apply(poses[0] @ np.linalg.inv(poses[1]), grid.rays * np.add.outer([0, 1], grid.usual)[..., None])
    usual, deeper = apply(np.linalg.inv(plate_from_face(track, other.frame)), track.camera.project(points))
    where = apply(FACE.crop_from_face, grid.place).astype(np.float32)
    found = cv2.remap(places_in(other.grey, face.grey), where, None, cv2.INTER_LINEAR)
    slope, miss = deeper - usual, apply(FACE.face_from_crop, found) - usual
    miss -= np.average(miss.reshape(-1, 2), axis=0, weights=cues.valid.ravel() + 1e-6)
    aside = (slope[..., 0] * miss[..., 1] - slope[..., 1] * miss[..., 0]) ** 2 / (dot(slope, slope) + 1e-12)
    likely = 1 / (1 + dot(miss, miss) / (dot(slope, slope) * (2 * USUAL_MM) ** 2 + SLIP_MM**2))
    weight = cues.valid * likely / (slip_mm(other) ** 2 + aside + np.median(aside)) / EARLIER
    return np.array([weight * dot(slope, slope), weight * dot(slope, miss)])


def _towards_eye(track: Track, frame: int) -> Array:
    pose = track.moments[frame].upper
    return unit(apply(pose, CENTRE_MM)) @ pose[:3, :3]
