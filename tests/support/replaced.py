"""One small tracked shot with its lips, made once for the tests of replacement, and other teeth for it."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cuspid import api
from cuspid.lips.method import with_lips
from cuspid.media.exr import write_rgb
from cuspid.media.photo import read_linear, read_srgb
from cuspid.model.mouth import Mouth
from cuspid.render.labels import label_image
from tests.support import filmed

FRAMES, SHUT, DIM = range(1001, 1006), 1005, 1002
LIFT_MM = 3.0


@cache
def shot(sample_result):
    """The folder of its result. The lips are SHUT on one frame, and the light is DIM on another."""
    pictures = {n: filmed.picture(n) for n in FRAMES}
    pictures[DIM] = (0.8 * pictures[DIM]).astype(np.uint8)
    plate, folder = (
        filmed.write_sequence(sample_result.parent / "replaced plate", pictures),
        sample_result.parent / "shot",
    )
    tracked = api.track(plate, folder, mouth=api.read_result(sample_result), movie=False)
    track = with_lips(tracked.track, tracked.mouth)
    shut = replace(track.lips[SHUT], png=cv2.imencode(".png", np.zeros((2, 2), np.uint8))[1].tobytes())
    api.write_result(replace(tracked, track=track.under(track.lips | {SHUT: shut})), folder)
    return folder


def plate(result, frame):
    return read_srgb(Path(result.track.moments[frame].source))


def as_exr(result, folder, gain):
    """The shot's frames as linear light."""
    folder.mkdir()
    for frame in FRAMES:
        write_rgb(folder / f"plate.{frame}.exr", gain * read_linear(Path(result.track.moments[frame].source)))
    return folder / f"plate.{FRAMES[0]}.exr"


def renumbered(result, by, fps=24):
    """The same track on later frames, at another rate."""
    moments = {frame + by: moment for frame, moment in result.track.moments.items()}
    return replace(result, track=replace(result.track, moments=moments, fps=fps))


def lifted(result, teeth, lift_mm=LIFT_MM):
    """With these upper teeth pushed up into the gum."""
    moved = {f: replace(t, vertices=t.vertices + [0, 0, lift_mm * (f in teeth)]) for f, t in result.mouth.teeth.items()}
    return replace(result, mouth=Mouth(moved, result.mouth.gums))


def shown(result, frame, teeth, inset_px=1):
    """Where these teeth show between the lips."""
    labels = label_image(result.mouth, result.track.view(frame), None)
    mask = np.isin(labels, teeth) & (result.track.moments[frame].lips.opening(filmed.SIZE) > 200)
    return cv2.erode(mask.view(np.uint8), None, iterations=inset_px) > 0


def far_from_mouth(result, frame):
    return cv2.dilate(result.track.moments[frame].lips.opening(filmed.SIZE), None, iterations=9) == 0


def read_layer(path):
    import OpenImageIO as oiio

    layer = oiio.ImageBuf(str(path))
    return layer.get_pixels(oiio.FLOAT, layer.roi_full)
