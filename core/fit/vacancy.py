"""No tooth stands where a photo shows the tongue, the dark, bare gum, or a tooth that it would hide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..detect.matte import GAP, GUM, OPEN, TONGUE
from ..geometry.arrays import Array, dot, smoothstep, unit
from ..model import template
from ..model.numbers import ARCH, TEETH, row_of
from .shape import IS_LOWER, SLOT, Shape
from .view import PosedView

SAMPLES = np.flatnonzero(template.IS_CROWN)[::11]
IS_FRONT = np.array(TEETH) % 10 <= 3
PER_ROW = len(ARCH["upper"])


@dataclass(frozen=True)
class VacancySettings:
    """Shares are of a crown's area in the photo."""

    cost: float = 14.0  # Of a crown whose whole place is plainly empty, in log probability.
    slack: float = 0.3  # This share may look empty though the tooth is there, between two that are seen,
    end_slack: float = 0.5  # and this share past the last one seen, where its place is less sure,
    slack_per_place: float = 0.15  # and more with each place beyond.
    fewest_teeth: int = 3  # Fewer teeth of a row do not say where the rest of it is.
    stray_share: float = 0.2  # They are no teeth if they put this share of that row in empty places.
    facing: tuple[float, float] = (0.25, 0.6)  # Between these cosines to the camera, a place comes into plain view.
    gap_shares: tuple[float, float] = (0.15, 0.55)  # Between these, the detector's own word for a gap comes to count.
    hidden_mm: float = 1.5  # A tooth that is this much nearer may hide another.
    tongue_shares: tuple[float, float] = (0.5, 0.05)  # It counts this much for lower front and back teeth.


SETTINGS = VacancySettings()


def empty_shares(view: PosedView, shape: Shape, shadowed: Array | None = None) -> Array:
    """Return the share of each crown that lies where the photo shows none. The dark may hide those `shadowed`."""
    pose = view.pose
    points = shape.vertices[:, SAMPLES]
    area = np.maximum(dot(shape.normals[:, SAMPLES], unit(pose.eyes_of(IS_LOWER)[:, None] - points)), 0) + 1e-6
    in_camera = pose.to_camera(points, IS_LOWER)
    labels, kinds = view.shown_at(in_camera)
    depth = in_camera[..., 2].mean(axis=1)
    other = SLOT[labels]
    would_hide = (
        (other >= 0) & (other != np.arange(len(TEETH))[:, None]) & (depth[other] > depth[:, None] - SETTINGS.hidden_mm)
    )
    dark = 1.0 if shadowed is None else ~shadowed[:, None]
    behind = np.where(
        kinds == TONGUE, np.where(IS_LOWER, np.where(IS_FRONT, *SETTINGS.tongue_shares), 1)[:, None], dark
    )
    empty = np.select([kinds == GAP, labels == OPEN], [1, behind], (labels == GUM) | would_hide)
    return np.average(empty, axis=1, weights=area)


def vacancy_costs(view: PosedView, shape: Shape) -> Array:
    """Return how strongly a photo denies each tooth that it does not outline, in log probability."""
    seen = np.isin(TEETH, view.contours.teeth).reshape(2, PER_ROW)
    place = np.arange(PER_ROW)
    first, last = seen.argmax(axis=1)[:, None], PER_ROW - 1 - seen[:, ::-1].argmax(axis=1)[:, None]
    beyond = np.maximum(first - place, place - last).ravel()
    slack = np.where(beyond > 0, SETTINGS.end_slack + SETTINGS.slack_per_place * (beyond - 1), SETTINGS.slack)
    known = (~seen & (seen.sum(axis=1, keepdims=True) >= SETTINGS.fewest_teeth)).ravel()
    excess = np.maximum(empty_shares(view, shape, shadowed=beyond > 0) - slack, 0) / np.maximum(1 - slack, 0.1)
    gap_share = (view.shown_at(view.pose.to_camera(shape.vertices[:, SAMPLES], IS_LOWER))[1] == GAP).mean(axis=1)
    cosine = facing(view, shape)
    missed = smoothstep(gap_share, *SETTINGS.gap_shares) * smoothstep(cosine, 0, SETTINGS.facing[0])
    return SETTINGS.cost * known * np.maximum(excess * smoothstep(cosine, *SETTINGS.facing), missed)


def exposure(view: PosedView, shape: Shape, slots: Array) -> float:
    """Return the share of these crowns that lies where the photo shows none. Those that face it count the most."""
    return float(np.average(empty_shares(view, shape)[slots], weights=facing(view, shape)[slots] ** 2 + 1e-6))


def stray_teeth(view: PosedView, shape: Shape) -> list[int]:
    """Return the few teeth that show of one row, if they put the rest of it where the photo shows no teeth."""
    few, many = sorted(([fdi for fdi in view.contours.teeth if fdi in row] for row in ARCH.values()), key=len)
    if not 0 < len(few) < SETTINGS.fewest_teeth <= len(many):
        return []
    rest = SLOT[[fdi for fdi in ARCH[row_of(few[0])] if fdi not in few]]
    return few if exposure(view, shape, rest) > SETTINGS.stray_share else []


def facing(view: PosedView, shape: Shape) -> Array:
    """Return each tooth's cosine from the camera to the nearest normal between its outer face and its biting one."""
    towards_eye = unit(view.pose.eyes_of(IS_LOWER) - shape.prior.centres)
    return np.hypot(*(np.maximum(dot(shape.prior.axes[:, axis], towards_eye), 0) for axis in (0, 2)))


def seen_teeth(views: Sequence[PosedView]) -> frozenset[int]:
    return frozenset(fdi for view in views for fdi in view.contours.teeth)
