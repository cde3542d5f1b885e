"""Place a photo by its pins alone, and paint it a matte of the teeth that the pins reach."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...detect.corrections import apply_masks
from ...detect.matte import COVER, GUM, OPEN, UNKNOWN, Matte
from ...detect.observation import Observation
from ...geometry.arrays import Array, dot, unit
from ...geometry.cameras import Camera, look_at, towards_eye
from ...geometry.transforms import apply
from ...media.colmap import Mount
from ...model import template
from ...model.corrections import ViewHints
from ...model.numbers import row_of
from ...model.prior import INDEX
from ...solve.gauss_newton import SolverOptions, gauss_newton
from ...solve.least_squares import NormalEquations, Residuals
from ..contours import contours_of
from ..initialise import aimed_pose
from ..pose import JAW, PER_VIEW, Pose
from ..shape import IS_LOWER, Shape
from ..solver import stepped, view_equations, view_priors
from ..terms import pin_residuals
from ..view import Evidence, PosedView
from .pins import pins_of

DIRECTIONS = np.radians([(0, 0), (-35, 0), (35, 0), (-70, 0), (70, 0), (0, -60), (0, 60)])
"""The yaw and pitch of the cameras to start from."""
MATTE_PX_PER_MM = 6.0
MOST_MATTE_PX = 1000


@dataclass(frozen=True)
class PlacementSettings:
    steps: int = 12  # The start may be far off, and each step is limited.
    unfitted_mm: float = 0.7  # How far from its pin a point of teeth that are not yet this person's may be.
    hidden_cost: float = 10.0  # Of a pin on a face that is turned right away from the camera.
    occlusal_cost: float = 3.0  # For each pinned row, as few photos show biting surfaces and hardly any both rows'.
    vouched_mm: float = 1.2  # This far past the outermost pins, a lip may begin.


SETTINGS = PlacementSettings()


def placed_by_hand(
    seen: Observation, marked: ViewHints, shape: Shape, mirrored: bool, mount: Mount | None
) -> PosedView:
    """Find the camera that best puts these teeth on the pins, starting from several directions."""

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
        PosedView(rough, _facing(rough, rough.ideal(pixels), points, px_per_mm, *direction)) for direction in DIRECTIONS
    )
    best = min((on_pins(view, shape) for view in starts), key=lambda view: _cost(view, shape))
    return PosedView(
        read(apply_masks(matte_from_pins(marked, best.camera, shape), marked, sparing_pins=True)), best.pose
    )


def on_pins(view: PosedView, shape: Shape, jaw_only: bool = False) -> PosedView:
    """Move the camera and the jaw so that the teeth, which stay as they are, lie on the pins."""

    def linearise(view: PosedView, _: int) -> NormalEquations:
        equations = view_equations(_residuals(view, shape))
        if jaw_only:
            equations.hold(np.delete(np.arange(PER_VIEW), JAW))
        return equations

    return gauss_newton(view, linearise, SolverOptions(SETTINGS.steps), stepped)[0]


def matte_from_pins(marked: ViewHints, camera: Camera, shape: Shape) -> Matte:
    """Paint the pinned crowns, numbered as far as the pins reach. All that lies outside them counts as covered."""
    posed = {
        fdi: apply(camera.camera_from_row[row_of(fdi)], shape.vertices[INDEX[fdi], template.IS_CROWN])
        for fdi in {pin.tooth for pin in marked.pins}
    }
    depths = {fdi: max(crown[:, 2].mean(), 1) for fdi, crown in posed.items()}
    farthest_first = sorted(posed, key=lambda fdi: -depths[fdi])
    crowns = {fdi: camera.project(posed[fdi]) for fdi in farthest_first}
    return _painted(marked, crowns, camera.K[0, 0] / min(depths.values()))


def is_from_pins(matte: Matte) -> bool:
    """Return whether a matte came from pins. A detected or drawn matte also shows what lies around the teeth."""
    return not np.isin(matte.labels, (OPEN, GUM)).any()


def _painted(marked: ViewHints, crowns: Mapping[int, Array], px_per_mm: float) -> Matte:
    pins = np.array([pin.pixel for pin in marked.pins])
    every = np.vstack([pins, *crowns.values()])
    scale = max(px_per_mm / MATTE_PX_PER_MM, np.ptp(every, axis=0).max() / MOST_MATTE_PX)
    radius = round(SETTINGS.vouched_mm * MATTE_PX_PER_MM)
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
    """Return the camera from this direction that is rolled to lie along the pins."""
    pivot, aim = points.mean(axis=0), pixels.mean(axis=0)
    upright = look_at(towards_eye(yaw, pitch), np.zeros(3))[:3, :3]
    roll = np.angle(np.vdot((points - pivot) @ upright[:2].T @ [1, 1j], (pixels - aim) @ [1, 1j]))
    return aimed_pose(evidence, pivot, aim, upright, px_per_mm * np.exp(1j * roll))


def _residuals(view: PosedView, shape: Shape) -> list[Residuals]:
    (pins,) = pin_residuals(0, view.pose, view.pins, shape, teeth_free=False)
    weight = view.pins.error_mm / SETTINGS.unfitted_mm
    return [Residuals(pins.columns, weight * pins.jacobian, weight * pins.values), *view_priors(view)]


def _cost(view: PosedView, shape: Shape) -> float:
    pins = view.pins
    rays = unit(shape.vertices[pins.slot, pins.vertex] - view.pose.eyes_of(IS_LOWER[pins.slot]))
    hidden = np.maximum(dot(rays, shape.normals[pins.slot, pins.vertex]), 0)
    cost = sum(float(block.values @ block.values) for block in _residuals(view, shape))
    if view.pose.is_occlusal:
        cost += SETTINGS.occlusal_cost * len(np.unique(IS_LOWER[pins.slot]))
    return float(cost + SETTINGS.hidden_cost * hidden @ hidden)
