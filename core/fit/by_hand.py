"""Photos that only pins describe: their cameras, and a matte of what the pins vouch for."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from ..detect.corrections import masked
from ..detect.matte import COVER, GUM, OPEN, UNKNOWN, Matte
from ..detect.observation import Observation
from ..geometry.arrays import Array, dot, unit
from ..geometry.cameras import intrinsics, look_at, project, towards_eye
from ..geometry.linear import solved
from ..geometry.transforms import apply, rotation
from ..media.colmap import Mount
from ..model import template
from ..model.corrections import ViewHints
from ..model.mouth import Camera
from ..model.numbers import row_of
from ..model.prior import INDEX
from .contours import contours_of
from .pinned import LONE_PIN_MM, pins_of
from .pins import pin_rows, pins_in
from .pose import PER_VIEW, Pose
from .shape import IS_LOWER, Shape
from .shot import Evidence, Shot
from .solver import VIEW_STEP, normal_equations, stepped
from .terms import TEETH_SIZE, Rows, direction_rows, jaw_rows, lens_rows, usual_distance_mm

DIRECTIONS = np.radians([(0, 0), (-35, 0), (35, 0), (-70, 0), (70, 0), (0, -60), (0, 60)])
"""The yaw and pitch of the cameras to start from."""
STEPS = 12
UNFITTED_MM = 0.7
"""How far from its pin a point of teeth that are not yet this person's may be."""
HIDDEN_COST = 10.0
"""Of a pin on a face that is turned right away from the camera."""
OCCLUSAL_COST = 3.0
"""For each row that is pinned: few photos look at the biting surfaces, and hardly any at both rows'."""

MATTE_PX_PER_MM = 6.0
VOUCHED_MM = 1.2
"""Past the outermost pins, a lip may begin."""


def placed_by_hand(seen: Observation, marked: ViewHints, shape: Shape, mirrored: bool, mount: Mount | None) -> Shot:
    """The camera that best puts these teeth on the pins, tried from several directions."""

    def read(matte: Matte) -> Evidence:
        found = contours_of(matte)
        assert found
        evidence = Evidence(seen, matte, found, np.arange(256), mirrored and not mount, mount)
        return replace(evidence, pins=pins_of(marked.pins, evidence.ideal, alone=True))

    points = np.array([shape.vertices[INDEX[pin.tooth], pin.vertex] for pin in marked.pins])
    pixels = np.array([pin.pixel for pin in marked.pins])
    px_per_mm = max(_spread(pixels), 1) / max(_spread(points), 1)
    rough = read(_painted(marked, {}, px_per_mm))
    starts = (
        Shot(rough, _facing(rough, rough.ideal(pixels), points, px_per_mm, *direction)) for direction in DIRECTIONS
    )
    best = min((on_pins(shot, shape) for shot in starts), key=lambda shot: _cost(shot, shape))
    return Shot(read(masked(vouched_matte(marked, best.camera, shape), marked, sparing_pins=True)), best.pose)


def on_pins(shot: Shot, shape: Shape, free: Array | slice = slice(None)) -> Shot:
    """With these of its parameters moved so that the teeth, as they are, lie on the pins."""
    for _ in range(STEPS):
        hessian, gradient = normal_equations(_terms(shot, shape), PER_VIEW, first=TEETH_SIZE)
        step = np.zeros(PER_VIEW)
        step[free] = -solved((hessian + np.diag(VIEW_STEP**-2))[free][:, free], gradient[free])
        shot = stepped(shot, step)
    return shot


def vouched_matte(marked: ViewHints, camera: Camera, shape: Shape) -> Matte:
    """The pinned crowns, numbered as far as the pins reach. All that lies outside them counts as covered."""
    posed = {
        fdi: apply(camera.camera_from_row[row_of(fdi)], shape.vertices[INDEX[fdi], template.IS_CROWN])
        for fdi in {pin.tooth for pin in marked.pins}
    }
    depths = {fdi: max(crown[:, 2].mean(), 1) for fdi, crown in posed.items()}
    farthest_first = sorted(posed, key=lambda fdi: -depths[fdi])
    crowns = {fdi: project(camera.K, camera.distortion, posed[fdi]) for fdi in farthest_first}
    return _painted(marked, crowns, camera.K[0, 0] / min(depths.values()))


def is_vouched(matte: Matte) -> bool:
    """It came from pins: a detected or drawn matte also shows what lies around the teeth."""
    return not np.isin(matte.labels, (OPEN, GUM)).any()


def _painted(marked: ViewHints, crowns: Mapping[int, Array], px_per_mm: float) -> Matte:
    pins = np.array([pin.pixel for pin in marked.pins])
    every, scale = np.vstack([pins, *crowns.values()]), px_per_mm / MATTE_PX_PER_MM
    scale = max(scale, np.ptp(every, axis=0).max() / 1000)
    radius = round(VOUCHED_MM * MATTE_PX_PER_MM)
    corner = every.min(axis=0) - 2 * radius * scale

    def cells(pixels: Array) -> Array:
        return np.rint((pixels - corner) / scale).astype(np.int32)

    labels = np.full(cells(every).max(axis=0)[::-1] + 2 * radius, COVER, np.uint8)
    cv2.fillConvexPoly(labels, cv2.convexHull(cells(every)), UNKNOWN)
    numbered, reach = labels.copy(), np.zeros_like(labels)
    for pin, cell in zip(marked.pins, cells(pins).tolist(), strict=True):
        cv2.circle(numbered, cell, radius, pin.tooth, cv2.FILLED)
    for fdi, crown in crowns.items():
        cv2.fillConvexPoly(numbered, cv2.convexHull(cells(crown)), fdi)
    cv2.fillConvexPoly(reach, hull := cv2.convexHull(cells(pins)), 1)
    cv2.polylines(reach, [hull], True, 1, 2 * radius)
    return Matte(np.where(reach, numbered, labels), np.array([[scale, 0, corner[0]], [0, scale, corner[1]], [0, 0, 1]]))


def _spread(points: Array) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))


def _facing(evidence: Evidence, pixels: Array, points: Array, px_per_mm: float, yaw: float, pitch: float) -> Pose:
    """From this direction, rolled to lie along the pins. Points are complex, so that a roll is a product."""
    size, pivot, aim = evidence.photo.size, points.mean(axis=0), pixels.mean(axis=0)
    turn = look_at(towards_eye(yaw, pitch), np.zeros(3))[:3, :3]
    roll = np.angle(np.vdot((points - pivot) @ turn[:2].T @ [1, 1j], (pixels - aim) @ [1, 1j]))
    focal_px = evidence.focal_px or px_per_mm * usual_distance_mm(size, px_per_mm)
    ray = unit(np.r_[aim - intrinsics(focal_px, size)[:2, 2], focal_px])
    turn = rotation(np.cross([0, 0, 1], ray)) @ rotation(np.array([0, 0, roll])) @ turn
    return Pose(size, pivot, turn, aim, px_per_mm, focal_px, np.zeros(6))


def _terms(shot: Shot, shape: Shape) -> list[Rows]:
    (pins,) = pin_rows(0, shot.pose, replace(pins_in(shot), alone=True), shape, teeth_free=False)
    weight = LONE_PIN_MM / UNFITTED_MM
    return [
        Rows(pins.columns, weight * pins.slopes, weight * pins.residuals),
        *lens_rows([shot]),
        *direction_rows(0, shot),
        *jaw_rows(0, shot.pose, slack=10),
    ]


def _cost(shot: Shot, shape: Shape) -> float:
    pins = pins_in(shot)
    rays = unit(shape.vertices[pins.slot, pins.vertex] - shot.pose.eyes[IS_LOWER[pins.slot].astype(int)])
    hidden = np.maximum(dot(rays, shape.normals[pins.slot, pins.vertex]), 0)
    unusual = OCCLUSAL_COST * shot.pose.is_occlusal * len(np.unique(IS_LOWER[pins.slot]))
    return unusual + float(
        sum(rows.residuals @ rows.residuals for rows in _terms(shot, shape)) + HIDDEN_COST * hidden @ hidden
    )
