"""What the face asks of the upper front teeth: its midline, its level, and the curve of the lower lip."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..detect.matte import COVER, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import Camera, eye_of
from ..geometry.transforms import apply
from ..model.mouth import View
from ..model.numbers import row_of
from .arch import Arch
from .draft import Person
from .measures import BITING, MESIAL, Tooth

FRONTAL = 0.96
"""Only a view whose cosine from straight ahead is above this tells of the face."""
CANINE = 9
"""This is the left canine's index in its arch."""
LIP_SAMPLES, LIP_REACH_MM = 9, 16.0
"""The lower lip is sought in so many columns between the canines, and this far below their edges."""


class Smile(NamedTuple):
    """The face's midline is `midline_mm` to the left of the arch's, and its eyes have a `cant`, as Arch's.

    The lower lip's middle is at the height `lip_mm`, and under the canines it is `lip_rise_mm` higher. What no photo
    shows is None.
    """

    midline_mm: float | None = None
    cant: float | None = None
    lip_mm: float | None = None
    lip_rise_mm: float | None = None


def frontal_view(person: Person) -> View | None:
    """Return the most frontal of the views with a face, or else of all."""
    views = [view for view in person.views if view.camera and view.camera.camera_from_row["upper"][2, 1] > FRONTAL]
    return max(views, key=lambda view: (bool(view.face), view.camera.frontal if view.camera else 0), default=None)


def smile_of(person: Person, arch: Arch) -> Smile:
    if not ((view := frontal_view(person)) and view.camera):
        return Smile()
    matte, middle = person.mattes.get(view.name), arch.centres[6:8].mean(axis=0)
    lip = _lower_lip(view.camera, matte, arch) if matte else (None, None)
    if not view.face:
        return Smile(None, None, *lip)
    # Under the nose, the face is about as far forward as the incisors' faces.
    eyes, (_, nose) = (
        _on_plane(view.camera, np.array(each), middle[1] - 4) for each in (view.face.eyes, view.face.midline)
    )
    cant = float(np.polyfit(eyes[:, 0], eyes[:, 2], 1)[0])
    return Smile(float(nose[0] + cant * (nose[2] - middle[2]) - middle[0]), cant, *lip)


def above_lip_mm(person: Person, tooth: Tooth) -> float:
    """Return how much longer an upper tooth can get before a lip hides some of its edge in any picture."""
    edge = tooth.edge + np.outer([-0.3, 0, 0.3], tooth.size.width_mm * tooth.axes[MESIAL])
    return min(_clear_mm(person, edge, tooth.axes[BITING]), default=np.inf)


def gum_shown_mm(person: Person, tooth: Tooth) -> float:
    """Return the most gum that any picture shows between an upper tooth and the lip."""
    return max(_clear_mm(person, tooth.zenith[None], -tooth.axes[BITING]), default=np.inf)


def _clear_mm(person: Person, points: Array, way: Array) -> Iterator[float]:
    """Yield for each picture of the front teeth how far all these points can go before a lip hides one."""
    steps = np.arange(0, 5, 0.1)
    for view in person.views:
        if view.camera and view.name in person.mattes and view.camera.frontal > 0.5:
            hidden = _is_covered(view.camera, person.mattes[view.name], points[:, None] + np.outer(steps, way))
            yield float(steps[hidden.any(axis=0)].min(initial=np.inf))


def best_facing(person: Person, fdi: int, tooth: Tooth) -> float:
    """Return the greatest cosine between a tooth's face and the way to a camera, or 1 if there is none."""
    eyes = [eye_of(view.camera.camera_from_row[row_of(fdi)]) for view in person.views if view.camera]
    return max((tooth.facing(eye) for eye in eyes), default=1.0)


def _is_covered(camera: Camera, matte: Matte, points: Array) -> Array:
    pixels = apply(
        np.linalg.inv(matte.photo_from_matte), camera.project(apply(camera.camera_from_row["upper"], points))
    )
    x, y = np.moveaxis(np.rint(pixels).astype(int).clip(0, np.array(matte.labels.shape[::-1]) - 1), -1, 0)
    return matte.labels[y, x] == COVER


def _on_plane(camera: Camera, pixels: Array, depth_mm: float) -> Array:
    """Return the points at these pixels (n, 2) that have this Y in the upper row's frame."""
    pose = camera.camera_from_row["upper"]
    eye, rays = eye_of(pose), camera.rays(pixels) @ pose[:3, :3]
    return eye + rays * ((depth_mm - eye[1]) / rays[:, 1:2])


def _lower_lip(camera: Camera, matte: Matte, arch: Arch) -> tuple[float | None, float | None]:
    """Return its height and rise on the wall that hangs from the arch, so that the camera's height does not count."""
    along = np.linspace(-1, 1, LIP_SAMPLES)
    tops = np.transpose([np.interp(along * arch.lengths[CANINE], arch.lengths, each) for each in arch.centres.T])
    drops = np.arange(-4, LIP_REACH_MM, 0.25)
    points = tops[:, None] - np.outer(drops, [0, 0, 1])
    is_lip = _is_covered(camera, matte, points)
    if not is_lip[:, -1].all() or is_lip.all(axis=1).any():
        return None, None
    heights = tops[:, 2] - drops[len(drops) - np.argmin(is_lip[:, ::-1], axis=1) - 1]
    rise_mm, _, lip_mm = np.polyfit(along, heights, 2).tolist()
    return lip_mm, rise_mm
