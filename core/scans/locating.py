"""Which row a scan shows, how it lies, and roughly where each tooth is."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ..geometry.arrays import Array, unit
from ..geometry.transforms import apply, rigid
from ..model.numbers import Row, partner, place_of
from ..model.prior import INDEX, Prior
from .chart import CHART_FROM_MOUTH, grid, heights
from .numbering import numbered
from .reading import PITCH_MM, Reading, read
from .surface import Surface

SHAPE = (192, 192)
FACETS = 6
"""How many of the sides on which a scan could rest are looked at. The cusps always make one."""
FEWEST_TEETH = 3
WHOLE = 10
"""With this many teeth, a scan shows the bend of the arch and so which side is which."""
LEVEL_MM2 = 150.0
"""How firmly a chart keeps its up direction, which half an arch hardly fixes."""
CENTRE_Y_MM = 6.0
"""The networks have the middle of a chart this far behind the origin of the mouth's frame."""


@dataclass(frozen=True, eq=False)
class Location:
    """`tops` are points on each tooth that show from the biting side, and `centres` the middle of each at the height
    of its top, all in the mouth's frame. `upper_odds` are the network's log odds, whatever `row` was taken to be."""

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


def template_of(fdi: int) -> int:
    """The tooth whose template stands for this one. A wisdom tooth has none of its own."""
    return fdi - (place_of(fdi) == 8)


def locate(surface: Surface, prior: Prior, row: Row | None = None, missing: Collection[int] = ()) -> Location | None:
    """None if no side of the surface shows a row of teeth."""
    points = surface.spread(3000)
    looks = [_look(surface, _facing(side, points)) for side in _sides(points)]
    looks = sorted(looks, key=lambda look: -look[1].area_mm2)[:2]
    frame, reading = max((_look(surface, _turned(*look)) for look in looks), key=lambda look: look[1].area_mm2)
    return _settled(surface, frame, reading, prior, row, missing)


def rivals(surface: Surface, location: Location, prior: Prior, missing: Collection[int]) -> list[Location]:
    """Other ways to read a part of an arch, which may be either side and face either way. None for a whole one."""
    if len(location.tops) >= WHOLE:
        return []
    middle, found = np.mean(list(location.centres.values()), axis=0), [location]
    for yaw in np.arange(1, 4) * np.pi / 2:
        frame = location.surface_from_mouth @ rigid(np.array([0, 0, yaw]), middle) @ CHART_FROM_MOUTH[location.row]
        turned = _turned(*_look(surface, frame))
        found += filter(None, [_settled(surface, *_look(surface, turned), prior, location.row, missing)])
    for one in list(found):
        tops, centres = ({partner(fdi): at for fdi, at in own.items()} for own in (one.tops, one.centres))
        found += [_aligned(replace(one, tops=tops, centres=centres), prior)] * tops.keys().isdisjoint(missing)

    def numbering(one: Location) -> tuple[int, ...]:
        along = {
            fdi: apply(one.surface_from_mouth, centre) @ location.surface_from_mouth[:3, 1]
            for fdi, centre in one.centres.items()
        }
        return min(along, key=along.__getitem__), *one.tops

    distinct = {numbering(one): one for one in reversed(found) if len(one.tops) >= len(location.tops) - 1}
    return [one for one in distinct.values() if one is not location]


def _settled(
    surface: Surface, frame: Array, reading: Reading, prior: Prior, row: Row | None, missing: Collection[int]
) -> Location | None:
    """Numbered and aligned with the mean row, then read again from there."""
    location = None
    for _ in range(3):
        if location:
            frame, reading = _look(surface, location.surface_from_mouth @ mouth_from_chart(location.row))
        if not reading.area_mm2:
            return None
        own: Row = row or ("upper" if reading.upper_odds > 0 else "lower")
        if len(cells := numbered(reading, own, missing)) < FEWEST_TEETH:
            return None
        to_mouth = mouth_from_chart(own)
        tops = {fdi: apply(to_mouth, reading.points[some]) for fdi, some in cells.items()}
        centres = {
            fdi: apply(to_mouth, np.r_[np.median(reading.centres[some], axis=0), _top(reading.points[some])])
            for fdi, some in cells.items()
        }
        location = _aligned(Location(own, reading.upper_odds, frame @ np.linalg.inv(to_mouth), tops, centres), prior)
    return location


def locate_labelled(surface: Surface, labels: Array, prior: Prior) -> Location | None:
    """From an FDI number per vertex."""
    teeth = [int(fdi) for fdi in np.unique(labels) if fdi and surface.areas[labels == fdi].sum() > 5]
    if len(teeth) < FEWEST_TEETH:
        return None
    row: Row = "upper" if teeth[0] < 30 else "lower"
    middles = np.array([np.average(surface.vertices, 0, surface.areas * (labels == fdi)) for fdi in teeth])
    usual = prior.centres[[INDEX[template_of(fdi)] for fdi in teeth]]
    up = unit((surface.areas * (labels > 0)) @ surface.normals)
    biting = prior.axes[INDEX[template_of(teeth[0])], 2]
    # Normals point into a mesh that is inside out.
    up *= np.sign(
        sum(
            np.sum((surface.vertices - m) * surface.normals, where=labels[:, None] == f)
            for f, m in zip(teeth, middles, strict=True)
        )
    )
    mouth_from_surface = _motion(middles, usual, up, biting)
    tops = {fdi: apply(mouth_from_surface, surface.vertices[labels == fdi]) for fdi in teeth}
    sign = np.sign(biting[2])
    centres = {fdi: np.r_[points.mean(axis=0)[:2], sign * _top(sign * points)] for fdi, points in tops.items()}
    return _aligned(Location(row, 0.0, np.linalg.inv(mouth_from_surface), tops, centres), prior)


def usual_centre(prior: Prior, fdi: int) -> Array:
    """The mean tooth's counterpart of a location's centre."""
    i = INDEX[template_of(fdi)]
    sign = np.sign(prior.axes[i, 2, 2])
    return np.r_[prior.centres[i, :2], sign * (np.max(sign * prior.means[i, :, 2]) - 0.3)]


def _top(points: Array) -> float:
    return float(np.percentile(points[:, 2], 95))


def _sides(points: Array) -> list[Array]:
    hull = ConvexHull(points, qhull_options="QJ")
    a, b, c = points[hull.simplices.T]
    normals, areas = hull.equations[:, :3], np.linalg.norm(np.cross(b - a, c - a), axis=1)
    thinnest = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    sides = [thinnest, -thinnest]
    for _ in range(FACETS):
        largest = normals[np.argmax((normals @ normals.T > np.cos(0.15)) @ areas)]
        sides.append(unit((areas * (normals @ largest > np.cos(0.15))) @ normals))
        areas[normals @ largest > np.cos(0.4)] = 0
    return [side for side in sides if side.any()]


def _facing(up: Array, points: Array) -> Array:
    """A chart's frame that looks down on these points."""
    frame = np.eye(4)
    frame[:3, :3] = Rotation.align_vectors([up], [[0, 0, 1]])[0].as_matrix()
    frame[:3, 3] = frame[:3, :3] @ np.percentile(points @ frame[:3, :3], [2, 98], axis=0).mean(axis=0)
    return frame


def _look(surface: Surface, frame: Array) -> tuple[Array, Reading]:
    return frame, read(heights(surface.caster, frame, grid(SHAPE, PITCH_MM))[0])


def _turned(frame: Array, reading: Reading) -> Array:
    """Centred on the teeth, with the incisors towards -Y."""
    if not reading.area_mm2:
        return frame
    yaw = np.arctan2(reading.forward[0], -reading.forward[1])
    return frame @ rigid(np.array([0, 0, yaw]), np.average(reading.points, 0, reading.sureness))


def _aligned(location: Location, prior: Prior) -> Location:
    """With the mouth's frame put where the teeth are nearest to the mean ones."""
    teeth = [fdi for fdi in location.centres if fdi in INDEX] or list(location.centres)
    found, usual = np.array([location.centres[fdi] for fdi in teeth]), np.array([usual_centre(prior, f) for f in teeth])
    motion = _motion(found, usual, *np.eye(3)[[2, 2]])
    return replace(
        location,
        surface_from_mouth=location.surface_from_mouth @ np.linalg.inv(motion),
        tops={fdi: apply(motion, points) for fdi, points in location.tops.items()},
        centres={fdi: apply(motion, centre) for fdi, centre in location.centres.items()},
    )


def _motion(points: Array, targets: Array, direction: Array, its_target: Array) -> Array:
    arms, target_arms = points - points.mean(axis=0), targets - targets.mean(axis=0)
    weights = np.r_[np.ones(len(points)), LEVEL_MM2]
    turn = Rotation.align_vectors(np.vstack([target_arms, its_target]), np.vstack([arms, direction]), weights)[0]
    return rigid(turn.as_rotvec(), targets.mean(axis=0) - points.mean(axis=0), points.mean(axis=0))
