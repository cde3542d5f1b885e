"""One photo as the fit holds it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..detect.matte import GUM, PLAIN, UNKNOWN, Matte
from ..detect.observation import Observation
from ..geometry.arrays import Array, unit
from ..geometry.cameras import Camera, intrinsics
from ..media.colmap import Mount
from ..media.photo import Photo
from ..model.numbers import TEETH
from .constraints.pins import Pins, pins_of
from .contours import Contours, labels_at
from .matching import Matches, match
from .pose import Pose
from .shape import Shape

FLIP = np.diag([-1.0, 1, 1, 1])


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a photo shows under one reading of it, in which label k is `numbers[k]` and the photo may be `mirrored`.

    The outlines are `found` in the photo's own pixels. `contours` are as an ideal camera would have seen them:
    undistorted, unmirrored, and renumbered.
    """

    observation: Observation
    matte: Matte
    found: Contours
    numbers: Array
    mirrored: bool = False
    mount: Mount | None = None
    pins: Pins | None = None
    focal_is_set: bool = False

    @property
    def photo(self) -> Photo:
        return self.observation.photo

    @property
    def focal_px(self) -> float | None:
        return self.mount.camera.K[0, 0] if self.mount else self.photo.focal_px

    @cached_property
    def contours(self) -> Contours:
        found, kept = self.found, self.numbers[self.found.tooth] != UNKNOWN
        points = self.ideal(found.points[kept])
        teeth = {fdi: int(self.numbers[fdi]) for fdi in found.teeth if self.numbers[fdi] != UNKNOWN}
        tooth, across = self.numbers[found.tooth[kept]], self.numbers[found.across[kept]]
        return Contours(
            points,
            unit(self.ideal(found.points[kept] + found.normals[kept]) - points),
            tooth,
            np.where(across == tooth, UNKNOWN, across),
            {new: self.ideal(found.centres[old]) for old, new in teeth.items()},
            {new: found.areas[old] for old, new in teeth.items()},
            found.spacing_px,
        )

    def renumbered(self, changes: dict[int, int]) -> "Evidence":
        """Change these of the present numbers. A number that is no tooth's becomes UNKNOWN."""
        table = np.arange(256)
        table[list(changes)] = [fdi if fdi in TEETH else UNKNOWN for fdi in changes.values()]
        return replace(self, numbers=table[self.numbers])

    def ideal(self, pixels: Array) -> Array:
        """Return where the ideal camera would show these pixels of the photo."""
        if self.mount:
            rays = self.mount.camera.rays(pixels)
            return Camera(intrinsics(self.mount.camera.K[0, 0], self.photo.size)).project(rays)
        return pixels * [-1, 1] + [self.photo.size[0] - 1, 0] if self.mirrored else pixels


@dataclass(frozen=True, eq=False)
class PosedView:
    """A photo's evidence, and the camera and jaw that are being fitted to it."""

    evidence: Evidence
    pose: Pose

    @property
    def contours(self) -> Contours:
        return self.evidence.contours

    @property
    def observation(self) -> Observation:
        return self.evidence.observation

    @property
    def pins(self) -> Pins:
        return self.evidence.pins or pins_of([], np.asarray)

    @property
    def camera(self) -> Camera:
        """The real camera, with its distortion or its mirror."""
        mount = self.evidence.mount
        poses = self.pose.camera_from_rows
        upper, lower = FLIP @ poses if self.evidence.mirrored else poses
        K, distortion = (mount.camera.K, mount.camera.distortion) if mount else (self.pose.K.copy(), np.zeros(5))
        if self.evidence.mirrored:
            K[0, 2] -= 2 * self.pose.axis_px[0]
        return Camera(K, distortion, {"upper": upper, "lower": lower})

    @property
    def matte(self) -> Matte:
        """The matte, with the numbers that the fit used."""
        matte = self.evidence.matte
        return replace(matte, labels=self.evidence.numbers.astype(np.uint8)[matte.labels])

    def with_pins(self, pins: Pins) -> "PosedView":
        return replace(self, evidence=replace(self.evidence, pins=pins))

    def match(self, shape: Shape) -> Matches:
        return match(self.contours, shape, self.pose)

    def shown_at(self, in_camera: Array) -> tuple[Array, Array]:
        """Return the labels and the kinds that the photo shows at these points (..., 3) of the ideal camera's frame."""
        matte = self.evidence.matte
        pixels = self.camera.project(in_camera * FLIP.diagonal()[:3] if self.evidence.mirrored else in_camera)
        labels = np.where(in_camera[..., 2] > 0, self.evidence.numbers[labels_at(matte, pixels)], UNKNOWN)
        kinds = PLAIN if matte.kinds is None else labels_at(replace(matte, labels=matte.kinds), pixels)
        return labels, np.where(labels <= GUM, kinds, PLAIN)
