"""Footage as an ideal camera would have shot it, so that nothing else needs to know of distortion or pixel aspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..geometry.cameras import Camera, intrinsics, pixel_grid
from ..media.footage import Footage, Frame, open_footage
from ..model.footage import Moment, Track
from ..runtime.threads import ahead


@dataclass(frozen=True, eq=False)
class Plate:
    """Footage shot through a camera's `lens`. Without one, only its pixel aspect is undone."""

    footage: Footage
    lens: Camera | None = None

    @property
    def camera(self) -> Camera | None:
        """The ideal camera, if the focal length is known."""
        return self._ideal_camera if self.lens else None

    @property
    def size(self) -> tuple[int, int]:
        """The ideal picture's width and height."""
        return self._ideal_camera.centred_size

    def frames(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Yield these frames as ideal pictures, leaving out any that are damaged."""
        frames = self.footage.frames(numbers)
        if self._maps:
            frames = ((number, cv2.remap(pixels, *self._maps, cv2.INTER_LINEAR)) for number, pixels in frames)
        return ahead(frames)

    def track(self, camera: Camera, moments: dict[int, Moment]) -> Track:
        """Return the track of moments that were found through this ideal camera. Its K is in the footage's pixels."""
        clip, lens = self.footage, self._footage_camera(camera.focal_px)
        return Track(
            str(clip.path), clip.size, clip.fps, lens.K, lens.distortion, moments, sorted(clip.faults), space=clip.space
        )

    def ideal(self, pixels: Array) -> Array:
        """Return where the footage's pixels (..., 2) are in the ideal picture."""
        camera = self._ideal_camera
        return camera.project(self._footage_camera(camera.focal_px).rays(pixels))

    def as_shot(self, labels: Array) -> Array:
        """Resample a label image from the ideal picture to the footage's own pixels."""
        return cv2.remap(labels, self._ideal_grid, None, cv2.INTER_NEAREST) if self._maps else labels

    def _footage_camera(self, focal_px: float) -> Camera:
        """Return the lens that was given, or else the ideal camera's `focal_px` in the footage's pixels."""
        if self.lens:
            return self.lens
        K, aspect = intrinsics(focal_px, self.footage.size), self.footage.pixel_aspect
        K[0, 0] /= max(aspect, 1)
        K[1, 1] *= min(aspect, 1)
        return Camera(K)

    @cached_property
    def _ideal_camera(self) -> Camera:
        """It sees all of the picture, and is nowhere coarser. Without a lens, any focal length resamples alike."""
        K, size = self._footage_camera(max(self.footage.size)).K, np.array(self.footage.size)
        focals = K.diagonal()[:2]
        reach = np.minimum(np.maximum(K[:2, 2] + 0.5, size - 0.5 - K[:2, 2]), size)
        width, height = np.rint(2 * reach * focals.max() / focals).astype(int).tolist()
        return Camera.pinhole((width, height), focals.max())

    @cached_property
    def _ideal_grid(self) -> Array:
        return self.ideal(pixel_grid(*self.footage.size)).astype(np.float32)

    @cached_property
    def _maps(self) -> tuple[Array, ...]:
        """OpenCV's maps from the ideal picture to the footage, or none where the two are the same."""
        camera = self._ideal_camera
        lens = self._footage_camera(camera.focal_px)
        if np.allclose(lens.K, camera.K) and not lens.distortion.any():
            return ()
        return cv2.initUndistortRectifyMap(lens.K, lens.distortion, None, camera.K, camera.centred_size, cv2.CV_16SC2)


def plate_of(track: Track) -> Plate:
    """Open a track's clip again, as it was tracked."""
    return Plate(open_footage(Path(track.clip), track.fps, track.space), track.camera)
