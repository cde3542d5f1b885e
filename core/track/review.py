"""Pictures of a track: a movie for a person to judge, and each frame's labels."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..detect.box import Box
from ..fit.matching import outline_of
from ..fit.shape import IS_LOWER, SLOT, Shape
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..model.footage import Moment, Track, frame_name
from ..model.mouth import Mouth, View
from ..model.numbers import place_of
from ..render.labels import label_image
from ..render.overlay import COLOURS
from ..render.visibility import MouthCaster
from ..runtime.progress import Progress
from ..runtime.threads import ahead
from .crops import cropped
from .mattes import matte_near
from .plate import plate_of
from .state import POSITION, StateSigma, pose_in, state_of
from .teeth import shape_of

MOVIE = "overlay.mp4"
PANEL_PX, PANEL_MM = 480, 90
"""The movie shows the whole frame, and beside it the mouth at this size."""
INTERPOLATED_COLOUR = (255, 200, 0)
SUBPIXEL_BITS = 4
TRACK_ERROR = StateSigma(rotation_deg=1, position_mm=0.3, log_scale=0.01, jaw_mm=1)


def write_review(track: Track, mouth: Mouth, folder: Path, progress: Progress) -> None:
    """Write whichever of the movie and the labels the track asks for, from its clip."""
    from ..media.movie import write_movie  # FFmpeg takes a while to load, and photos do without it.

    plate = plate_of(track)
    camera = plate.camera
    assert camera
    caster = MouthCaster(mouth) if track.labels else None
    shape = shape_of(mouth)
    numbers = [frame for frame in track.moments if frame in plate.footage.sources]

    def pictures() -> Iterator[Array]:
        for i, (frame, pixels) in enumerate(plate.frames(numbers)):
            progress(i / len(numbers), f"Drawing frame {i + 1} of {len(numbers)}")
            if caster:
                labels = plate.as_shot(_labels(pixels, track.moments[frame], camera, shape, mouth, caster))
                Image.fromarray(labels).save(folder / "labels" / f"{frame_name(frame)}.png", compress_level=1)
            if track.movie:
                yield _picture(frame, pixels, track.moments[frame], camera, shape)

    if track.labels:
        (folder / "labels").mkdir()
    write_movie(folder / MOVIE, ahead(pictures()), track.fps)


def _picture(frame: int, pixels: Array, moment: Moment, camera: Camera, shape: Shape) -> Array:
    """The close-up is locked to the upper teeth, so any slip shows as the picture sliding under the outlines."""
    state = state_of(camera, moment.upper, moment.jaw)
    pose = pose_in(camera, state)
    middle = state[POSITION] + [0, 8 * pose.px_per_mm]
    box = Box(middle, np.array([pose.px_per_mm, 0]), 0)
    picture_from_panel = box.picture_from_crop(PANEL_PX / PANEL_MM, (PANEL_PX, PANEL_PX))
    close = cropped(pixels, picture_from_panel, (PANEL_PX, PANEL_PX))
    lines, shown = np.zeros_like(close), [fdi for fdi in shape.present if place_of(fdi) < 6]
    outline = outline_of(shape, pose, SLOT[shown])
    points = apply(np.linalg.inv(picture_from_panel), outline.pixels)
    for fdi in sorted(shown, key=lambda fdi: (not IS_LOWER[SLOT[fdi]], -place_of(fdi))):
        if len(own := points[outline.slot == SLOT[fdi]]):
            loop = np.rint(own[np.arctan2(*(own - own.mean(axis=0)).T).argsort()] * 2**SUBPIXEL_BITS).astype(np.int32)
            colour = COLOURS[(fdi + fdi // 10) % 2] if moment.confidence else INTERPOLATED_COLOUR
            cv2.fillPoly(lines, [loop], 0, shift=SUBPIXEL_BITS)
            cv2.polylines(lines, [loop], True, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)
    cover = cv2.cvtColor(cv2.cvtColor(lines, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    close = cv2.add(cv2.subtract(close, cv2.multiply(close, cover, scale=1 / 200)), lines)
    caption = f"{frame}  confidence {moment.confidence:.2f}" if moment.confidence else f"{frame}  interpolated"
    for ink, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
        cv2.putText(close, caption, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.55, ink, thickness, cv2.LINE_AA)
    whole = cv2.resize(pixels, (2 * round(PANEL_PX * pixels.shape[1] / pixels.shape[0] / 2), PANEL_PX))
    corners = apply(picture_from_panel, np.array([[0, 0], [PANEL_PX, PANEL_PX]])) * PANEL_PX / pixels.shape[0]
    cv2.rectangle(whole, *np.clip(corners, -1e4, 1e4).astype(int).tolist(), COLOURS[0])
    return np.hstack([whole, close])


def _labels(pixels: Array, moment: Moment, camera: Camera, shape: Shape, mouth: Mouth, caster: MouthCaster) -> Array:
    """Return the FDI number of the tooth that shows at each pixel. An interpolated frame shows none."""
    if not moment.confidence:
        return np.zeros(pixels.shape[:2], np.uint8)
    state = state_of(camera, moment.upper, moment.jaw)
    upper, lower = pose_in(camera, state).camera_from_rows
    view = View("", "", camera.centred_size, Camera(camera.K, np.zeros(5), {"upper": upper, "lower": lower}))
    matte = matte_near(pixels, camera, shape, TRACK_ERROR.around(state))[0]
    return label_image(mouth, view, matte, caster)
