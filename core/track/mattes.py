"""The network reads the mouth in one frame, at the place where it is expected."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import expit, softmax

from ..detect.box import Box, scale_of, zoom
from ..detect.matte import OPEN, UNKNOWN, Matte
from ..detect.network import padded_length
from ..detect.pieces import CORE_SEAM, MIN_CORE_PX, watershed
from ..detect.reader import COARSE_PX, PLACE, ROW, SEAM, SIDE, TOOTH, Reading, shipped_reader, surroundings
from ..fit.contours import Contours, contours_of
from ..fit.pose import Pose
from ..fit.shape import IS_LOWER, SLOT, Shape
from ..geometry.arrays import Array, dot
from ..geometry.cameras import Camera, pixel_grid
from ..geometry.transforms import apply
from ..model import template
from ..model.jaw import REACH_MM
from ..solve.gaussian import Gaussian
from .crops import cropped
from .state import OPENING, POSITION, ROLL, pose_in

CROP_PX_PER_MM, CROP_MM = 4.3, (59, 27)
"""The network is shown teeth at the scale that it learnt them at. The crop grows from this size as the jaw opens."""
CROWN = np.flatnonzero(template.IS_CROWN)[::16]
ACROSS_EDGE_MM = np.linspace(-1.5, 1.5, 15)


@dataclass(frozen=True)
class MatteSettings:
    crown_mm: tuple[float, float] = (2.5, 4.0)  # How far a crown's pixels are from its middle, across and down.
    network_weight: float = 0.5  # The weight of the network's numbering against the teeth's expected places.
    one_tooth_share: float = 0.5  # A patch between seams is one tooth if more than this share of it has one number.
    min_tooth_probability: float = 0.65  # A patch that the network is less sure of is left out.
    min_seam_probability: float = 0.2  # Below this, an edge between two teeth is only expected, and is left out.
    blur_gamma: float = 3.0  # A camera's is 2.2, but the network takes in more of a blur than its encoded middle.


MATTE = MatteSettings()


def matte_near(pixels: Array, camera: Camera, shape: Shape, expected: Gaussian) -> tuple[Matte, Contours | None]:
    """Return the matte and the teeth's contours. Teeth are numbered by the network and by where they are expected."""
    pose = pose_in(camera, expected.mean)
    centres = pose.pixels(pose.to_camera(shape.vertices[:, CROWN].mean(axis=1), IS_LOWER))
    size = (
        padded_length(CROP_MM[0] * CROP_PX_PER_MM),
        padded_length((CROP_MM[1] + REACH_MM * max(pose.jaw[0], 0)) * CROP_PX_PER_MM),
    )
    middle = centres[SLOT[[13, 23, 43, 33]]].mean(axis=0)
    box = Box(middle, np.array([pose.px_per_mm, 0]), expected.mean[ROLL])
    picture_from_crop = box.picture_from_crop(CROP_PX_PER_MM, size)
    mouth = cropped(pixels, picture_from_crop, size)
    fine, coarse = shipped_reader(mouth)
    reading = Reading(fine, coarse, picture_from_crop)
    labels = np.where(reading.is_tooth, UNKNOWN, surroundings(reading.chances)).astype(np.uint8)
    if reading.is_tooth.any():
        likeliest = _likeliest(reading, apply(np.linalg.inv(picture_from_crop), centres), pose, expected, shape.present)
        teeth = watershed(_seeds(reading, likeliest), expit(fine[..., SEAM]), reading.is_tooth, steps=1)
        labels = np.where(teeth > 0, teeth, labels)
    matte = Matte(labels, picture_from_crop, reading.kinds)
    contours = contours_of(matte)
    return matte, contours and _without_unseen_seams(_unblurred(contours, mouth, picture_from_crop), reading)


def _unblurred(contours: Contours, mouth: Array, picture_from_crop: Array) -> Contours:
    """Light mixes before it is encoded, so blur makes a bright tooth seem to reach farther into the dark than it does.

    Each such edge is drawn back by the distance between its middle in the encoded picture and in linear light.
    """
    edge = contours.across == OPEN
    steps = ACROSS_EDGE_MM * CROP_PX_PER_MM * scale_of(picture_from_crop)
    places = contours.points[edge, None] + steps[:, None] * contours.normals[edge, None]
    x, y = apply(np.linalg.inv(picture_from_crop), places).transpose(2, 0, 1)
    light = map_coordinates(cv2.cvtColor(mouth, cv2.COLOR_RGB2GRAY), (y, x), float, order=1, mode="nearest")
    light = np.minimum.accumulate(light, axis=1)
    tooth = [(each - each[:, -1:]) / (each[:, :1] - each[:, -1:] + 1) for each in (light, light**MATTE.blur_gamma)]
    points = contours.points.copy()
    points[edge] += (steps[1] - steps[0]) * (tooth[1] - tooth[0]).sum(axis=1, keepdims=True) * contours.normals[edge]
    return replace(contours, points=points)


def _without_unseen_seams(contours: Contours, reading: Reading) -> Contours | None:
    """Return the contours without those edges between teeth where the network sees no seam."""
    x, y = apply(np.linalg.inv(reading.photo_from_crop), contours.points).T
    seam = expit(map_coordinates(cv2.dilate(reading.fine[..., SEAM], None), (y, x), order=0, mode="nearest"))
    kept = (contours.across <= UNKNOWN) | (seam > MATTE.min_seam_probability)
    edges = {name: getattr(contours, name)[kept] for name in ("points", "normals", "tooth", "across")}
    return replace(contours, **edges) if kept.any() else None


def _likeliest(reading: Reading, centres: Array, pose: Pose, expected: Gaussian, present: Sequence[int]) -> Array:
    """Return each pixel's tooth, by the network's answer and by its distance from the teeth's expected `centres`."""
    teeth, slots = np.array(present, np.uint8), SLOT[list(present)]
    row, side, place = (softmax(reading.coarse[..., channels], axis=2) for channels in (ROW, SIDE, PLACE))
    is_left = np.isin(teeth // 10, (2, 3)).astype(int)
    chances = row[..., IS_LOWER[slots].astype(int)] * side[..., is_left] * place[..., teeth % 10 - 1]
    variances = expected.covariance.diagonal()
    jaw_mm2 = np.outer(IS_LOWER[slots], [0, variances[OPENING] * REACH_MM**2])
    spread_px = np.sqrt(np.square(MATTE.crown_mm) + variances[POSITION] / pose.px_per_mm**2 + jaw_mm2) * CROP_PX_PER_MM
    cells = apply(zoom(COARSE_PX), pixel_grid(*chances.shape[1::-1]))
    misses = ((cells[:, :, None] - centres[slots]) / spread_px).astype(np.float32)
    best = teeth[
        (MATTE.network_weight * np.log(chances + 0.002) - 4 * np.log1p(dot(misses, misses) / 6)).argmax(axis=2)
    ]
    return best.repeat(COARSE_PX, axis=0).repeat(COARSE_PX, axis=1)


def _seeds(reading: Reading, likeliest: Array) -> Array:
    """Return the inside of each tooth, labelled with its number, to flood the rest from."""
    count, patches = cv2.connectedComponents(
        (reading.is_tooth & (expit(reading.fine[..., SEAM]) < CORE_SEAM)).view(np.uint8), connectivity=4
    )
    inside = patches > 0
    patch, numbers = patches[inside], likeliest[inside]
    votes = np.bincount(256 * patch + numbers, minlength=256 * count).reshape(count, 256)
    areas, sure = votes.sum(axis=1), np.bincount(patch, reading.chances[inside, TOOTH], count)
    numbers = np.where((votes.max(axis=1) > MATTE.one_tooth_share * areas)[patch], votes.argmax(axis=1)[patch], numbers)
    seeds = np.zeros_like(likeliest)
    seeds[inside] = np.where((sure > MATTE.min_tooth_probability * areas)[patch], numbers, UNKNOWN)
    seeds[(areas < MIN_CORE_PX)[patches]] = 0
    return seeds
