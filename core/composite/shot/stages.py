"""Plates as files, so that a render in Blender need not read the clip again."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from ...geometry.cameras import Camera
from ...geometry.mesh import Mesh
from ...model.footage import frame_name
from ...model.mouth import Mouth
from ...model.numbers import ROWS
from ...storage.archives import read_arrays, write_arrays
from ...surface.textures import load_textures, save_textures, texture_paths
from ..gloss import Lamp
from ..light import Light
from ..materials import Dentition
from ..plate import Plate, within_reach
from ..shade import gain_of
from ..surfaces import Surfaces
from ..window import Window, resampled

PLATES, ORIGINAL = "plates", "original"
INDEX = f"{ORIGINAL}/teeth.npz"
"""It lists the plates, and holds the teeth that they show. Their maps lie beside it."""
SET_UP_AGAIN = "set the replacement up again"
SHARES = "showing", "clear", "enamel"
"""These of a plate's pictures are stored in 8 bits."""
ARRAYS = "linear", "parting", "dark", "gum", "grain"


def write_index(folder: Path, original: Dentition, numbers: Collection[int]) -> None:
    mouth, path = original.mouth, folder / INDEX
    meshes = [*mouth.teeth.items(), *mouth.gums.items()]
    arrays = {f"{key}.{name}": values for key, mesh in meshes for name, values in vars(mesh).items()}
    shades = [[fdi, *gain_of(shift)] for fdi, shift in original.shades.items()]
    lists = {"teeth": [*mouth.teeth], "gums": [*mouth.gums], "shades": shades}
    write_arrays(path, {**arrays, **lists, "numbers": sorted(numbers)}, compressed=False)
    if original.textures:
        save_textures(original.textures, path.parent)


def read_index(folder: Path) -> tuple[Dentition, frozenset[int]]:
    """Return the teeth that the plates show, and the numbers of the frames that have one."""
    with read_arrays(path := folder / INDEX, SET_UP_AGAIN) as stored:
        teeth, gums = (
            {key: Mesh(*(stored[f"{key}.{name}"] for name in ("vertices", "quads", "uv"))) for key in keys.tolist()}
            for keys in (stored["teeth"], stored["gums"])
        )
        shades = {int(fdi): gain for fdi, *gain in stored["shades"].tolist()}
        textures = load_textures(path.parent) if any(map(Path.exists, texture_paths(path.parent))) else None
        return Dentition(Mouth(teeth, gums), textures, shades), frozenset(stored["numbers"].tolist())


def plate_path(folder: Path, number: int) -> Path:
    return folder / PLATES / f"{frame_name(number)}.npz"


def write_plate(folder: Path, plate: Plate) -> None:
    window, camera = plate.window, plate.camera
    arrays = {name: getattr(plate, name) for name in (*ARRAYS, "focus_px", "shutter", "size", "clips")}
    arrays |= {name: np.rint(255 * getattr(plate, name)).astype(np.uint8) for name in SHARES}
    arrays |= {"box": [window.corner, window.end], "px_per_mm": window.px_per_mm, "labels": window.labels}
    arrays |= {"K": camera.K, "distortion": camera.distortion, **vars(plate.light), **vars(plate.lamp)}
    for name, by_row in (("poses", camera.camera_from_row), ("motion", plate.motion), ("shown", plate.shown)):
        arrays[name] = [by_row[row] for row in ROWS]
    write_arrays(plate_path(folder, plate.number), arrays)


def read_plate(folder: Path, number: int, original: Surfaces) -> Plate:
    """Return a frame's plate, which shows these `original` teeth."""
    with read_arrays(plate_path(folder, number), SET_UP_AGAIN) as file:
        stored: dict[str, Any] = dict(file)
        poses, motion, shown = (dict(zip(ROWS, stored[name], strict=True)) for name in ("poses", "motion", "shown"))
        camera = Camera(stored["K"], stored["distortion"], poses)
        (corner, end), labels = stored["box"], stored["labels"]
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
            focus_px=float(stored["focus_px"]),
            shutter=float(stored["shutter"]),
            motion=motion,
            clips=bool(stored["clips"]),
            **{name: stored[name] for name in ARRAYS},
            **{name: stored[name] / np.float32(255) for name in SHARES},
        )
