"""The real training pictures, each with the labels that it has before any teacher has seen it."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from cuspid.detect.box import Box, box_around, box_of_teeth
from cuspid.geometry.arrays import Array

from .examples import MAY_OUTSIDE, UNNUMBERED_LOWER, UNNUMBERED_UPPER, UNPLACED, Example, toothless
from .landmarks import INNER_LIPS, face_mesh
from .outlines import lips_only, outlined, unlabelled

NOTES = Path(__file__).parent
UNNUMBERED = {10: UNNUMBERED_UPPER, 30: UNNUMBERED_LOWER, 0: UNPLACED}
"""The notes give 10 or 30 for an upper or lower tooth of unclear number."""
STUDIO_MOUTH_PX = 170.0
MOST_HELD_OUT = 4
"""A person with more photos than this is too much to lose from training."""

Loaders = dict[str, Callable[[], Example]]
"""A way to load each picture, by its path in the data folder."""


def read_json(path: Path) -> dict:
    return json.loads(path.read_text())


def read_pixels(path: Path) -> Array:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def held_out_people(data: Path) -> set[str]:
    """Return the people of `photos/train` who lack teeth and are never trained on. They have half of such photos."""
    told = [read_json(path) for path in data.glob("photos/train/*.json")]
    counts = Counter(each["person"] for each in told)
    gapped = {each["person"] for each in told if "missing-teeth" in each.get("notes", ())}
    return {person for person in gapped if counts[person] <= MOST_HELD_OUT}


def real_pictures(data: Path, meshes: dict[str, Array]) -> Loaders:
    loaders: Loaders = {}
    notes, held_out = read_json(NOTES / "photos.json"), held_out_people(data)
    for path in sorted(data.glob("photos/train/*.jpg")):
        if read_json(path.with_suffix(".json"))["person"] not in held_out:
            loaders[f"photos/train/{path.name}"] = partial(_photo, path, notes.get(path.stem, {}))
    for name, note in read_json(NOTES / "portraits.json").items():
        loaders[f"portraits/train/{name}"] = partial(_portrait, data / "portraits/train" / name, note)
    for name, note in read_json(data / "smiles/train/labels.json").items():
        if note["lips"] != "unsure":
            key = f"smiles/train/{name}"
            loaders[key] = partial(_smile, data / key, note, meshes[key])
    for path in sorted(data.glob("clinic/train/*/*.jpg")):
        loaders[path.relative_to(data).as_posix()] = partial(
            _close_up, path, clinic_note(path)["view"] in ("upper", "lower")
        )
    for path in sorted(data.glob("sides/train/*.jpg")):
        loaders[path.relative_to(data).as_posix()] = partial(_close_up, path, False)
    return loaders


def clinic_note(path: Path) -> dict:
    return read_json(path.with_name("notes.json"))[path.name]


def mouths_of_faces(data: Path) -> Iterator[tuple[str, Array, float]]:
    """Yield each portrait's path in the data folder, with its mouth's centre and width."""
    for name, note in read_json(NOTES / "portraits.json").items():
        yield f"portraits/train/{name}", np.array(note["centre"], float), STUDIO_MOUTH_PX
    for name, note in read_json(data / "smiles/train/labels.json").items():
        yield f"smiles/train/{name}", np.array(note["mouth"], float), float(note["width"])


def face_meshes(data: Path, work: Path) -> dict[str, Array]:
    """Return each portrait's landmarks. They are kept in `work`."""
    if not (path := work / "meshes.npz").exists():
        faces = mouths_of_faces(data)
        np.savez(path, **{name: face_mesh(read_pixels(data / name), *mouth, work) for name, *mouth in faces})
    with np.load(path) as stored:
        return dict(stored)


def _photo(path: Path, note: dict) -> Example:
    """Load a close-up: the set's own polygons, with any model-labelled numbers, lips and missing teeth."""
    told = read_json(path.with_suffix(".json"))
    numbers = note.get("numbers", [0] * len(told["teeth"]))
    polygons = {
        UNNUMBERED[fdi] + i if fdi in UNNUMBERED else fdi: np.array(polygon, np.float32)
        for i, (fdi, polygon) in enumerate(zip(numbers, told["teeth"], strict=True))
    }
    occlusal = path.stem.startswith("occlusal") if "numbers" in note else None
    missing = None if "missing-teeth" in told.get("notes", ()) else ()
    if "numbers" in note:
        missing = note.get("missing", missing)
    opening = np.array(note["opening"], float) if "opening" in note else None
    box = box_of_teeth(polygons)
    return outlined(read_pixels(path), box, polygons, occlusal, opening, note.get("undrawn", ()), missing)


def _portrait(path: Path, note: dict) -> Example:
    if not note["opening"]:
        return _shut(path, np.array(note["centre"], float), STUDIO_MOUTH_PX)
    opening = np.array(note["opening"], float)
    clicks = {int(fdi): np.array(click, float) for fdi, click in note["clicks"].items()}
    return lips_only(read_pixels(path), box_around(opening, 0.0, STUDIO_MOUTH_PX / 8), opening, clicks)


def _smile(path: Path, note: dict, mesh: Array) -> Example:
    if note["lips"] == "shut":
        return _shut(path, np.array(note["mouth"], float), note["width"])
    opening = mesh[INNER_LIPS, :2]
    across = opening[len(opening) // 2] - opening[0]
    return lips_only(read_pixels(path), box_around(opening, float(np.arctan2(across[1], across[0]))), opening)


def _shut(path: Path, centre: Array, width_px: float) -> Example:
    return toothless(read_pixels(path), Box(centre, np.array([width_px, width_px / 4]), 0.0), MAY_OUTSIDE)


def _close_up(path: Path, occlusal: bool) -> Example:
    size = np.array((pixels := read_pixels(path)).shape[1::-1], float)
    return unlabelled(pixels, Box(size / 2, 0.8 * size, 0.0), occlusal)
