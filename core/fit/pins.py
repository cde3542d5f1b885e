"""The terms for what an artist has set in a view: its pins and its focal length."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..model.numbers import TEETH
from .pinned import Pins, pins_of
from .pose import FOCAL, Pose
from .shape import IS_LOWER, Shape
from .shot import Shot
from .terms import Rows, tooth_columns, view_columns

FOCAL_SD = 1e-4
"""Of the log of a focal length that the artist has set."""


def pins_in(shot: Shot) -> Pins:
    return shot.evidence.pins or pins_of([], np.asarray)


def with_pins(shot: Shot, pins: Pins) -> Shot:
    return replace(shot, evidence=replace(shot.evidence, pins=pins))


def hint_rows(view: int, shot: Shot, shape: Shape) -> Iterator[Rows]:
    evidence = shot.evidence
    if evidence.pins:
        yield from pin_rows(view, shot.pose, evidence.pins, shape)
    if evidence.focal_is_set and evidence.focal_px:
        miss = np.log(shot.pose.focal_px / evidence.focal_px)
        yield Rows(view_columns(view)[[FOCAL]], np.array([[1 / FOCAL_SD]]), np.array([miss / FOCAL_SD]))


def pin_rows(view: int, pose: Pose, pins: Pins, shape: Shape, teeth_free: bool = True) -> Iterator[Rows]:
    """Each pinned point lies on its pin, across the picture and down it."""
    slot, vertex = pins.slot.repeat(2), pins.vertex.repeat(2)
    directions = np.tile(np.eye(2), (len(pins.slot), 1)) / (pose.px_per_mm * pins.error_mm)
    by_view, by_point = pose.slopes(pins.in_camera(shape, pose).repeat(2, axis=0), IS_LOWER[slot], directions)
    residuals = pins.miss_mm(shape, pose).ravel() / pins.error_mm
    if not teeth_free:
        yield Rows(view_columns(view), by_view, residuals)
        return
    for tooth in np.unique(slot):
        own = slot == tooth
        by_tooth = shape.prior.slopes(TEETH[tooth], shape.coefficients[tooth], vertex[own], by_point[own])
        yield Rows(np.r_[tooth_columns(tooth), view_columns(view)], np.hstack([by_tooth, by_view[own]]), residuals[own])
