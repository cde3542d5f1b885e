"""The pictures of a handout: the face and the mouth, or a scan, before and after."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from PIL import Image

from ..detect.matte import UNKNOWN
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..media.pages import Box
from ..model.mouth import View
from .previews import dentitions_of, preview
from .reconstruction import Reconstruction
from .scan_previews import scan_pictures

HEAD = (1.9, 2.3)
"""A head and some room is this many times as wide and as high as from the eyes to the chin."""
MOUTH = (1.3, 1.25)
"""The mouth is shown this many times as wide and as high as the teeth."""
MOUTH_ASPECT = 1.9
SHARP_PX = 800
"""A mouth of more pixels than this across is no better in print."""


@dataclass(frozen=True, eq=False)
class Pair:
    """Two pictures of one size, of which the box of this `middle` and `size` in pixels is to be shown."""

    before: Image.Image
    after: Image.Image
    middle: Array
    size: Array

    @property
    def aspect(self) -> float:
        return float(np.divide(*np.minimum(self.size, self.before.size)))

    def part(self, aspect: float) -> Box:
        """Return the box, grown to this width over height. It is moved, and then cut, to stay within the picture."""
        size = np.array([aspect, 1]) * max(self.size[0] / aspect, self.size[1])
        size = np.minimum(size * min((self.before.size / size).min(), 1), self.before.size)
        left, top = np.clip(self.middle - size / 2, 0, self.before.size - size)
        return left, top, min(left + size[0], self.before.width), min(top + size[1], self.before.height)


def pairs_of(result: Reconstruction) -> list[Pair]:
    """Return the whole face, if a photo shows it, and the mouth. A scan without photos is seen from two sides."""
    teeth = {view: _teeth_pixels(result, view) for view in result.fitted_views if view.name in result.mattes}
    if not (views := [view for view, pixels in teeth.items() if len(pixels)]):
        shown = list(islice(scan_pictures(result, *dentitions_of(result)), 4)) if result.scans else []
        return [
            Pair(a, b, np.array(a.size) / 2, np.array(a.size)) for a, b in zip(shown[::2], shown[1::2], strict=True)
        ]

    def frontal(view: View) -> float:
        return max(view.camera.frontal if view.camera else 0, 0.1) ** 8 * (0.2 if view.doubtful else 1)

    of_face = max((view for view in views if view.face), key=frontal, default=None)
    of_mouth = max(views, key=lambda view: frontal(view) * min(np.ptp(teeth[view], axis=0).max(), SHARP_PX))
    pictures = {
        view: (Image.fromarray(result.photos[view.name].pixels()), Image.fromarray(preview(result, view)))
        for view in {of_face or of_mouth, of_mouth}
    }
    low, high = teeth[of_mouth].min(axis=0), teeth[of_mouth].max(axis=0)
    size = (high - low + 1) * MOUTH
    mouth = Pair(*pictures[of_mouth], (low + high) / 2, np.maximum(size, [0, size[0] / MOUTH_ASPECT]))
    if not (of_face and of_face.face):
        return [mouth]
    eyes, chin = np.mean(of_face.face.eyes, axis=0), np.array(of_face.face.chin)
    return [Pair(*pictures[of_face], eyes + 0.08 * (chin - eyes), np.linalg.norm(chin - eyes) * np.array(HEAD)), mouth]


def _teeth_pixels(result: Reconstruction, view: View) -> Array:
    matte = result.mattes[view.name]
    return apply(matte.photo_from_matte, np.argwhere(matte.labels > UNKNOWN)[:, ::-1])
