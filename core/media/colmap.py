"""Camera calibrations in COLMAP's text or binary form."""

import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.transforms import rigid
from .files import folded
from .photo import Photo

MODELS = {
    "SIMPLE_PINHOLE": (0, "f cx cy"),
    "PINHOLE": (1, "f fy cx cy"),
    "SIMPLE_RADIAL": (2, "f cx cy k1"),
    "RADIAL": (3, "f cx cy k1 k2"),
    "OPENCV": (4, "f fy cx cy k1 k2 p1 p2"),
    "FULL_OPENCV": (6, "f fy cx cy k1 k2 p1 p2 k3 k4 k5 k6"),
}
"""Each lens model's number in binary files, and its parameters."""

Lens = tuple[tuple[int, int], dict[str, float]]
Image = tuple[str, Sequence[float], int]


@dataclass(frozen=True, eq=False)
class Mount:
    """A calibrated camera: OpenCV's `K` and `distortion`, and its pose in the rig's own units.

    Photos of the same `moment` were taken together, so they show one pose of the head and jaw.
    """

    K: Array
    distortion: Array
    camera_from_rig: Array
    moment: tuple[Path, int]


def read_calibration(path: Path | str, photos: Sequence[Photo]) -> dict[str, Mount]:
    """The mounts of those photos that a COLMAP model names, by the photo's name.

    The photos in one folder are one moment. Where a camera took several of them, its first by name belongs to
    the first moment, its second to the second, and so on.
    """
    folder = Path(path) if Path(path).is_dir() else Path(path).parent
    found = sorted(folder.glob("images.[tb][xi][tn]")) or sorted(folder.glob("**/images.[tb][xi][tn]"))
    if not found:
        raise InputError("no COLMAP model here", "give the folder with its cameras and images .txt or .bin", path)
    try:
        lenses, images = (_read_text if found[0].suffix == ".txt" else _read_binary)(found[0].parent)
        mounts: dict[str, Mount] = {}
        taken: Counter[Any] = Counter()
        for photo in sorted(photos, key=lambda photo: photo.path):
            if image := _image_of(photo, images):
                _, pose, lens = image
                w, x, y, z = pose[:4]
                camera_from_rig = rigid(Rotation.from_quat([x, y, z, w]).as_rotvec(), np.asarray_chkfinite(pose[4:]))
                camera = photo.path.parent, *np.round(camera_from_rig, 5).flat
                moment = photo.path.parent, taken[camera]
                mounts[photo.name] = Mount(*_intrinsics(photo, lenses[lens]), camera_from_rig, moment)
                taken[camera] += 1
    except (OSError, ValueError, KeyError, IndexError, struct.error) as error:
        raise InputError("this COLMAP model is damaged or incomplete", "export it again", found[0].parent) from error
    if not mounts:
        raise InputError("names none of these photos", "give them the file names that it lists", found[0])
    return mounts


def _image_of(photo: Photo, images: list[Image]) -> Image | None:
    """The image whose name shares the longest ending with the photo's path, whatever their suffixes."""

    def shared(image: Image) -> int:
        parts = PurePosixPath(image[0].replace("\\", "/")).with_suffix("").parts
        pairs = zip(reversed(parts), reversed(photo.path.absolute().with_suffix("").parts), strict=False)
        return len(list(takewhile(lambda pair: folded(pair[0]) == folded(pair[1]), pairs)))

    most = max(map(shared, images), default=0)
    best = [image for image in images if most and shared(image) == most]
    if len({(*pose, lens) for _, pose, lens in best}) > 1:
        raise InputError(f"could be {best[0][0]} or {best[1][0]}", "keep the calibration's folders", photo.path)
    return best[0] if best else None


def _intrinsics(photo: Photo, lens: Lens) -> tuple[Array, Array]:
    (width, height), p = lens
    zoom = photo.size[0] / width
    if abs(height * zoom - photo.size[1]) > 1.5:
        sizes = f"is {photo.size[0]}x{photo.size[1]} but was calibrated at {width}x{height}"
        raise InputError(f"{sizes}", "calibrate the photos as they are, upright and uncropped", photo.path)
    # COLMAP puts the first pixel's centre at 0.5, and OpenCV at 0.
    K = [[p["f"] * zoom, 0, p["cx"] * zoom - 0.5], [0, p.get("fy", p["f"]) * zoom, p["cy"] * zoom - 0.5], [0, 0, 1]]
    names = ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"][: 8 if "k6" in p else 5]
    return np.asarray_chkfinite(K), np.asarray_chkfinite([p.get(name, 0.0) for name in names])


def _parameters(folder: Path, model: str | int) -> list[str]:
    for name, (number, parameters) in MODELS.items():
        if model in (name, number):
            return parameters.split()
    raise InputError(f"lens model {model} is not supported", "undistort the photos with COLMAP first", folder)


def _read_text(folder: Path) -> tuple[dict[int, Lens], list[Image]]:
    def lines(name: str) -> Iterator[str]:
        return (line for line in (folder / name).read_text("utf-8-sig").splitlines() if not line.startswith("#"))

    lenses, images = {}, []
    for number, model, width, height, *values in filter(None, map(str.split, lines("cameras.txt"))):
        parameters = dict(zip(_parameters(folder, model), map(float, values), strict=True))
        lenses[int(number)] = (int(width), int(height)), parameters
    for line in lines("images.txt"):
        # An image's line ends in a file name. The line of 2D points after it, which may be empty, ends in a number.
        if line.strip() and not line.split()[-1].lstrip("-").isdigit():
            _, *pose, lens, name = line.strip().split(maxsplit=9)
            images.append((name, list(map(float, pose)), int(lens)))
    return lenses, list(images)


def _read_binary(folder: Path) -> tuple[dict[int, Lens], list[Image]]:
    def read(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    lenses, images = {}, []
    file = BytesIO((folder / "cameras.bin").read_bytes())
    for _ in range(*read("<Q")):
        number, model, width, height = read("<IiQQ")
        names = _parameters(folder, model)
        lenses[number] = (width, height), dict(zip(names, read(f"<{len(names)}d"), strict=True))
    file = BytesIO((folder / "images.bin").read_bytes())
    for _ in range(*read("<Q")):
        _, *pose, lens = read("<I7dI")
        images.append((b"".join(iter(lambda: read("c")[0], b"\0")).decode(), pose, lens))
        file.read(24 * read("<Q")[0])
    return lenses, list(images)
