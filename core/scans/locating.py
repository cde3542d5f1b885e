"""Finding which row a scan shows, how it lies, and roughly where each tooth is."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ..geometry.arrays import Array, unit
from ..geometry.transforms import apply, rigid
from ..model.numbers import Row, partner, template_of
from ..model.prior import INDEX, Prior
from .chart import CHART_FROM_MOUTH, grid, heights
from .numbering import number_teeth
from .reading import PITCH_MM, ChartReading, read
from .surface import Surface, patch_of

SHAPE = (192, 192)
FACETS = 6
"""This many of the flat sides of a scan's convex hull are searched. The cusps always make one such side."""
MIN_TEETH = 3
WHOLE_ARCH_TEETH = 10
"""With this many teeth, a scan shows the bend of the arch and so which side is which."""
LEVEL_MM2 = 150.0
"""How firmly a chart keeps its up direction, which half an arch hardly fixes."""
CENTRE_Y_MM = 6.0
"""The networks have the middle of a chart this far behind the origin of the mouth's frame."""


@dataclass(frozen=True, eq=False)
class Location:
    """Where a row and its teeth are in a scan.

    `tops` are points on each tooth that show from the biting side, and `centres` the middle of each at the height of
    its top, all in the mouth's frame. `upper_odds` are the network's log odds, whatever `row` was taken to be.
    """

    row: Row
    upper_odds: float
    surface_from_mouth: Array
    tops: dict[int, Array]
    centres: dict[int, Array]

    @property
    def biting(self) -> Array:
        """The direction towards the other row."""
        return CHART_FROM_MOUTH[self.row][:3, 2]


def mouth_from_chart(row: Row) -> Array:
    return CHART_FROM_MOUTH[row] @ rigid(np.zeros(3), np.array([0, CENTRE_Y_MM, 0]))


def locate(surface: Surface, prior: Prior, row: Row | None = None, missing: Collection[int] = ()) -> Location | None:
    """Find and number the teeth, or return None if no side of the surface shows a row."""
    points = surface.spread(3000)
    looks = [_read_chart(surface, _chart_frame(side, points)) for side in _sides(points)]
    looks = sorted(looks, key=lambda look: -look[1].area_mm2)[:2]
    frame, reading = max(
        (_read_chart(surface, _face_forward(*look)) for look in looks), key=lambda look: look[1].area_mm2
    )
    return _refine_location(surface, frame, reading, prior, row, missing)


def alternative_locations(
    surface: Surface, location: Location, prior: Prior, missing: Collection[int]
) -> list[Location]:
    """Return other readings of a partial arch, which may be either side and face either way. A whole one has none."""
    if len(location.tops) >= WHOLE_ARCH_TEETH:
        return []
    middle = np.mean(list(location.centres.values()), axis=0)
    found = [location]
    for yaw in np.arange(1, 4) * np.pi / 2:
        frame = location.surface_from_mouth @ rigid(np.array([0, 0, yaw]), middle) @ CHART_FROM_MOUTH[location.row]
        turned = _face_forward(*_read_chart(surface, frame))
        found += filter(None, [_refine_location(surface, *_read_chart(surface, turned), prior, location.row, missing)])
    for one in list(found):
        tops, centres = ({partner(fdi): at for fdi, at in own.items()} for own in (one.tops, one.centres))
        if tops.keys().isdisjoint(missing):
            found.append(_align_with_mean(replace(one, tops=tops, centres=centres), prior))

    def numbering(one: Location) -> tuple[int, ...]:
        along = {
            fdi: apply(one.surface_from_mouth, centre) @ location.surface_from_mouth[:3, 1]
            for fdi, centre in one.centres.items()
        }
        return min(along, key=along.__getitem__), *one.tops

    distinct = {numbering(one): one for one in reversed(found) if len(one.tops) >= len(location.tops) - 1}
    return [one for one in distinct.values() if one is not location]


def _refine_location(
    surface: Surface, frame: Array, reading: ChartReading, prior: Prior, row: Row | None, missing: Collection[int]
) -> Location | None:
    """Number the teeth, align them with the mean row, and read the chart again from there, three times over."""
    location = None
    for _ in range(3):
        if location:
            frame, reading = _read_chart(surface, location.surface_from_mouth @ mouth_from_chart(location.row))
        if not reading.area_mm2:
            return None
        own: Row = row or ("upper" if reading.upper_odds > 0 else "lower")
        if len(cells := number_teeth(reading, own, missing)) < MIN_TEETH:
            return None
        to_mouth = mouth_from_chart(own)
        tops = {fdi: apply(to_mouth, reading.points[some]) for fdi, some in cells.items()}
        centres = {
            fdi: apply(to_mouth, np.r_[np.median(reading.centres[some], axis=0), _top(reading.points[some])])
            for fdi, some in cells.items()
        }
        location = _align_with_mean(
            Location(own, reading.upper_odds, frame @ np.linalg.inv(to_mouth), tops, centres), prior
        )
    return location


def locate_labelled(surface: Surface, labels: Array, prior: Prior) -> Location | None:
    """Locate the teeth from an FDI number per vertex."""
    teeth = [int(fdi) for fdi in np.unique(labels) if fdi and surface.areas[labels == fdi].sum() > 5]
    if len(teeth) < MIN_TEETH:
        return None
    row: Row = "upper" if teeth[0] < 30 else "lower"
    patches = [patch_of(surface, labels == fdi) for fdi in teeth]
    middles = np.array([np.average(patch.points, 0, patch.areas) for patch in patches])
    usual = prior.centres[[INDEX[template_of(fdi)] for fdi in teeth]]
    up = unit(surface.areas[labels > 0] @ surface.normals[labels > 0])
    biting = prior.axes[INDEX[template_of(teeth[0])], 2]
    # Normals point into a mesh that is inside out.
    up *= np.sign(sum(np.vdot(own.points - middle, own.normals) for own, middle in zip(patches, middles, strict=True)))
    mouth_from_surface = _rigid_onto(middles, usual, up, biting)
    tops = {fdi: apply(mouth_from_surface, patch.points) for fdi, patch in zip(teeth, patches, strict=True)}
    sign = np.sign(biting[2])
    centres = {fdi: np.r_[points.mean(axis=0)[:2], sign * _top(sign * points)] for fdi, points in tops.items()}
    return _align_with_mean(Location(row, 0.0, np.linalg.inv(mouth_from_surface), tops, centres), prior)


def usual_centre(prior: Prior, fdi: int) -> Array:
    """Return the point of the mean tooth that corresponds to a location's centre."""
    i = INDEX[template_of(fdi)]
    sign = np.sign(prior.axes[i, 2, 2])
    return np.r_[prior.centres[i, :2], sign * (np.max(sign * prior.means[i, :, 2]) - 0.3)]


def _top(points: Array) -> float:
    return float(np.percentile(points[:, 2], 95))


def _sides(points: Array) -> list[Array]:
    hull = ConvexHull(points, qhull_options="QJ")
    a, b, c = points[hull.simplices.T]
    normals = hull.equations[:, :3]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    thinnest = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    sides = [thinnest, -thinnest]
    for _ in range(FACETS):
        largest = normals[np.argmax((normals @ normals.T > np.cos(0.15)) @ areas)]
        sides.append(unit(np.where(normals @ largest > np.cos(0.15), areas, 0) @ normals))
        areas[normals @ largest > np.cos(0.4)] = 0
    return [side for side in sides if side.any()]


def _chart_frame(up: Array, points: Array) -> Array:
    """Return a chart's frame that looks down on these points."""
    frame = np.eye(4)
    frame[:3, :3] = Rotation.align_vectors([up], [[0, 0, 1]])[0].as_matrix()
    frame[:3, 3] = frame[:3, :3] @ np.percentile(points @ frame[:3, :3], [2, 98], axis=0).mean(axis=0)
    return frame


def _read_chart(surface: Surface, frame: Array) -> tuple[Array, ChartReading]:
    return frame, read(heights(surface.caster, frame, grid(SHAPE, PITCH_MM))[0])


def _face_forward(frame: Array, reading: ChartReading) -> Array:
    """Return the frame centred on the teeth, with the incisors towards -Y."""
    if not reading.area_mm2:
        return frame
    yaw = np.arctan2(reading.forward[0], -reading.forward[1])
    return frame @ rigid(np.array([0, 0, yaw]), np.average(reading.points, 0, reading.confidence))


def _align_with_mean(location: Location, prior: Prior) -> Location:
    """Move the mouth's frame to where the teeth are nearest to the mean ones."""
    teeth = [fdi for fdi in location.centres if fdi in INDEX] or list(location.centres)
    found = np.array([location.centres[fdi] for fdi in teeth])
    usual = np.array([usual_centre(prior, fdi) for fdi in teeth])
    motion = _rigid_onto(found, usual, *np.eye(3)[[2, 2]])
    return replace(
        location,
        surface_from_mouth=location.surface_from_mouth @ np.linalg.inv(motion),
        tops={fdi: apply(motion, points) for fdi, points in location.tops.items()},
        centres={fdi: apply(motion, centre) for fdi, centre in location.centres.items()},
    )


def _rigid_onto(points: Array, targets: Array, direction: Array, its_target: Array) -> Array:
    arms, target_arms = points - points.mean(axis=0), targets - targets.mean(axis=0)
    weights = np.r_[np.ones(len(points)), LEVEL_MM2]
    turn = Rotation.align_vectors(np.vstack([target_arms, its_target]), np.vstack([arms, direction]), weights)[0]
    return rigid(turn.as_rotvec(), targets.mean(axis=0) - points.mean(axis=0), points.mean(axis=0))
