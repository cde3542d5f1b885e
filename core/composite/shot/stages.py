"""Plates as files, so that a render in Blender need not read the clip again."""

from pathlib import Path

import numpy as np

from ...geometry.cameras import Camera
from ...model.footage import frame_name
from ...model.numbers import ROWS
from ...storage.archives import read_arrays, write_arrays
from ..gloss import Lamp
from ..light import Light
from ..plate import Plate, within_reach
from ..surfaces import Surfaces
from ..window import Window, resampled

PLATES = "plates"
SET_UP_AGAIN = "set the replacement up again"
SHARES, ARRAYS, NUMBERS = ("showing", "clear", "enamel"), ("linear", "parting", "dark", "gum", "grain"), ("focus_px", "shutter")


def plate_path(folder: Path, number: int) -> Path:
    return folder / PLATES / f"{frame_name(number)}.npz"


def write_plate(folder: Path, plate: Plate) -> None:
    window, camera = plate.window, plate.camera
    arrays = {name: getattr(plate, name) for name in (*ARRAYS, *NUMBERS, "size", "clips")}
    arrays |= {name: np.rint(255 * getattr(plate, name)).astype(np.uint8) for name in SHARES}
    arrays |= {"box": [window.corner, window.end], "px_per_mm": window.px_per_mm, "labels": window.labels}
    arrays |= {"K": camera.K, "distortion": camera.distortion, **vars(plate.light), **vars(plate.lamp)}
    for name, by_row in (("poses", camera.camera_from_row), ("motion", plate.motion), ("shown", plate.shown)):
        arrays[name] = [by_row[row] for row in ROWS]
    write_arrays(plate_path(folder, plate.number), arrays)


def read_plate(folder: Path, number: int, original: Surfaces) -> Plate:
    """Return a frame's plate, which shows these `original` teeth."""
    with read_arrays(plate_path(folder, number), SET_UP_AGAIN) as file:
        stored = dict(file)
        poses, motion, shown = (dict(zip(ROWS, stored[name], strict=True)) for name in ("poses", "motion", "shown"))
        camera, (corner, end), labels = (
            Camera(stored["K"], stored["distortion"], poses),
            stored["box"],
            stored["labels"],
        )
        linear = resampled(stored["linear"], 0 * corner, end - corner, np.array(labels.shape[::-1]) / (end - corner))
        window = Window(corner, end, float(stored["px_per_mm"]), linear, labels)
        return Plate(
            number=number,
            size=tuple(stored["size"].tolist()),
            camera=camera,
            window=window,
            gbuffer=original.render(camera, window, within_reach(window)),
            shown=shown,
            light=Light(stored["moments"], stored["pull"], stored["span"], float(stored["contrast"])),
            lamp=Lamp(stored["normal"], float(stored["strength"])),
            motion=motion,
            clips=bool(stored["clips"]),
            **{name: stored[name] for name in ARRAYS},
            **{name: stored[name] / np.float32(255) for name in SHARES},
            **{name: stored[name].item() for name in NUMBERS},
        )
