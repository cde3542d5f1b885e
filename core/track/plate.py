"""Footage as an ideal camera would have shot it, so that nothing else need know of distortion or pixel aspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid, pixel_rays, project
from ..media.footage import Footage, Frame, open_footage
from ..model.footage import Moment, Track
from ..runtime.threads import ahead
from .state import Pinhole


@dataclass(frozen=True, eq=False)
class Plate:
    """Footage shot through OpenCV's `K` and `distortion`. Without a `K` it is taken to be ideal already."""

    footage: Footage
    K: Array | None
    distortion: Array

    @cached_property
    def camera(self) -> Pinhole | None:
        """Wide enough for all of the picture, and no coarser than it either way."""
        if self.K is None:
            return None
        focals, size = self.K.diagonal()[:2], np.array(self.footage.size)
        reach = np.minimum(np.maximum(self.K[:2, 2] + 0.5, size - 0.5 - self.K[:2, 2]), size)
        width, height = np.rint(2 * reach * focals.max() / focals).astype(int).tolist()
        return Pinhole((width, height), focals.max())

    def frames(self, numbers: Sequence[int]) -> Iterator[Frame]:
        frames = self.footage.frames(numbers)
        if self._maps:
            frames = ((number, cv2.remap(pixels, *self._maps, cv2.INTER_LINEAR)) for number, pixels in frames)
        return ahead(frames)

    def track(self, camera: Pinhole, moments: dict[int, Moment]) -> Track:
        """Of moments that were found through this ideal `camera`."""
        clip, K = self.footage, camera.K if self.K is None else self.K
        return Track(
            str(clip.path), clip.size, clip.fps, K, self.distortion, moments, sorted(clip.faults), space=clip.space
        )

    def ideal(self, pixels: Array) -> Array:
        """Where the footage's pixels (..., 2) are in the ideal picture."""
        if self.K is None or self.camera is None:
            return pixels
        return project(self.camera.K, np.zeros(5), pixel_rays(self.K, self.distortion, pixels))

    def as_shot(self, labels: Array) -> Array:
        """Labels of the ideal picture, in the footage's own pixels."""
        return cv2.remap(labels, self._ideal_grid, None, cv2.INTER_NEAREST) if self._maps else labels

    @cached_property
    def _ideal_grid(self) -> Array:
        return self.ideal(pixel_grid(*self.footage.size)).astype(np.float32)

    @cached_property
    def _maps(self) -> tuple[Array, ...]:
        if self.K is None or self.camera is None or (np.allclose(self.K, self.camera.K) and not self.distortion.any()):
            return ()
        return cv2.initUndistortRectifyMap(self.K, self.distortion, None, self.camera.K, self.camera.size, cv2.CV_16SC2)


def plate_of(track: Track) -> Plate:
    """Its clip, opened again as it was tracked."""
    return Plate(open_footage(Path(track.clip), track.fps, track.space), track.K, track.distortion)
