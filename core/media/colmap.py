"""Camera calibrations in COLMAP's text or binary form."""

import os
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import rigid
from .files import files_by_folded_name, fold_name
from .orientation import UPRIGHT_FROM_STORED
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
DISTORTION_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
"""These are in OpenCV's order."""

Lens = tuple[tuple[int, int], dict[str, float]]
Image = tuple[str, list[float], int]


@dataclass(frozen=True, eq=False)
class Mount:
    """A calibrated camera with its pose on a rig, in the rig's own units.

    Photos of the same `moment` were taken together, so they show one pose of the head and jaw.
    """

    camera: Camera
    camera_from_rig: Array
    moment: tuple[Path, int]


def read_calibration(path: Path | str, photos: Sequence[Photo]) -> dict[str, Mount]:
    """Return the cameras of the photos that a COLMAP model names, by the photo's name, for the upright photos.

    The photos in one folder are one moment. Where a camera took several of them, its first by name belongs to
    the first moment, its second to the second, and so on.
    """
    cameras_file, images_file = _model_files(Path(path))
    try:
        lenses, images = (_read_text if images_file.suffix.lower() == ".txt" else _read_binary)(
            cameras_file, images_file
        )
        mounts: dict[str, Mount] = {}
        taken: Counter[Any] = Counter()
        for photo in sorted(photos, key=lambda photo: photo.path):
            if image := _image_of(photo, images):
                _, pose, lens = image
                w, x, y, z = pose[:4]
                camera_from_rig = rigid(Rotation.from_quat([x, y, z, w]).as_rotvec(), np.asarray_chkfinite(pose[4:]))
                camera = photo.path.parent, *np.round(camera_from_rig, 5).flat
                mounts[photo.name] = _upright_mount(photo, lenses[lens], camera_from_rig, taken[camera])
                taken[camera] += 1
    except UnicodeDecodeError as error:
        raise InputError("this COLMAP model's text is not UTF-8", "save it as UTF-8", images_file.parent) from error
    except (OSError, ValueError, KeyError, IndexError, struct.error) as error:
        raise InputError("this COLMAP model is damaged or incomplete", "export it again", images_file.parent) from error
    if not mounts:
        raise InputError("names none of these photos", "give them the file names that it lists", images_file)
    return _right_handed(mounts, images_file)


def _model_files(path: Path) -> tuple[Path, Path]:
    """Return the cameras and images files in this folder, beside this file, or else in a folder below."""
    top = path if path.is_dir() else path.parent
    kinds = ("txt", "bin") if path.suffix.lower() == ".txt" else ("bin", "txt")
    for folder, subfolders, _ in os.walk(top) if path.exists() else ():
        subfolders.sort()
        files = files_by_folded_name(Path(folder))
        for kind in kinds:
            if {f"cameras.{kind}", f"images.{kind}"} <= files.keys():
                return files[f"cameras.{kind}"], files[f"images.{kind}"]
    raise InputError("no COLMAP model here", "give the folder with its cameras and images .txt or .bin", path)


def _image_of(photo: Photo, images: list[Image]) -> Image | None:
    """Return the image whose name shares the longest ending with the photo's path, whatever their suffixes."""

    def shared(image: Image) -> int:
        parts = PurePosixPath(image[0].replace("\\", "/")).with_suffix("").parts
        pairs = zip(reversed(parts), reversed(photo.path.absolute().with_suffix("").parts), strict=False)
        return len(list(takewhile(lambda pair: fold_name(pair[0]) == fold_name(pair[1]), pairs)))

    most = max(map(shared, images), default=0)
    best = [image for image in images if most and shared(image) == most]
    if len({(*pose, lens) for _, pose, lens in best}) > 1:
        raise InputError(f"could be {best[0][0]} or {best[1][0]}", "keep the calibration's folders", photo.path)
    return best[0] if best else None


def _upright_mount(photo: Photo, lens: Lens, camera_from_rig: Array, take: int) -> Mount:
    """Return the camera of the upright photo. COLMAP ignores EXIF's orientation, and calibrates the stored pixels."""
    size, p = lens
    if not min(*size, p["f"], p.get("fy", 1)) > 0:
        raise ValueError("a size or a focal length is not positive")
    turn = np.array(UPRIGHT_FROM_STORED.get(photo.orientation, UPRIGHT_FROM_STORED[1]))
    if not _is_resized(abs(turn) @ size, photo.unstretched_size):
        # Another program may have calibrated the upright picture, which shows if the stored one lies on its side.
        turn = np.eye(2)
        if not _is_resized(np.array(size), photo.unstretched_size):
            sizes = "is {}x{} but was calibrated at {}x{}".format(*photo.unstretched_size, *size)
            raise InputError(sizes, "calibrate the photos as they are, uncropped", photo.path)
    zoom = np.divide(photo.size, photo.unstretched_size) * photo.unstretched_size[0] / (abs(turn) @ size)[0]
    K = np.eye(3)
    K[[0, 1], [0, 1]] = zoom * (abs(turn) @ [p["f"], p.get("fy", p["f"])])
    # COLMAP puts the first pixel's centre at 0.5, and OpenCV at 0.
    K[:2, 2] = zoom * (turn @ [p["cx"], p["cy"]] + (turn < 0) @ size) - 0.5
    distortion = np.array([p.get(name, 0.0) for name in DISTORTION_TERMS[: 8 if "k6" in p else 5]])
    distortion[[3, 2]] = turn @ distortion[[3, 2]]  # The tangential terms (p2, p1) turn like a vector.
    camera_from_rig = block_diag(turn, np.eye(2)) @ camera_from_rig
    return Mount(
        Camera(np.asarray_chkfinite(K), np.asarray_chkfinite(distortion)), camera_from_rig, (photo.path.parent, take)
    )


def _is_resized(size: Array, other: tuple[int, int]) -> bool:
    return bool(abs(size[1] * other[0] / size[0] - other[1]) <= 1.5)


def _right_handed(mounts: dict[str, Mount], model: Path) -> dict[str, Mount]:
    """Photos that are all stored mirrored give COLMAP a mirrored world, so its x axis is reversed."""
    mirrored = [name for name, mount in mounts.items() if np.linalg.det(mount.camera_from_rig) < 0]
    if not mirrored:
        return mounts
    if len(mirrored) < len(mounts):
        cause = f"{mirrored[0]} is mirrored by its EXIF orientation, unlike others that were calibrated with it"
        raise InputError(cause, "set that orientation to 1, or leave the photo out", model)
    reversed_x = np.diag([-1, 1, 1, 1])
    return {name: replace(mount, camera_from_rig=mount.camera_from_rig @ reversed_x) for name, mount in mounts.items()}


def _parameters(file: Path, model: str | int) -> list[str]:
    for name, (number, parameters) in MODELS.items():
        if model in (name, number):
            return parameters.split()
    raise InputError(f"lens model {model} is not supported", "undistort the photos with COLMAP first", file)


def _read_text(cameras_file: Path, images_file: Path) -> tuple[dict[int, Lens], list[Image]]:
    def lines(file: Path) -> Iterator[str]:
        return (line for line in map(str.strip, file.read_text("utf-8-sig").splitlines()) if line and line[0] != "#")

    lenses, images = {}, []
    for number, model, width, height, *values in map(str.split, lines(cameras_file)):
        parameters = dict(zip(_parameters(cameras_file, model), map(float, values), strict=True))
        lenses[int(number)] = (int(width), int(height)), parameters
    for line in lines(images_file):
        # An image's line ends in a file name. The line of 2D points after it, which may be empty, ends in a number.
        if not line.split()[-1].lstrip("-").isdigit():
            _, *pose, lens, name = line.split(maxsplit=9)
            images.append((name, list(map(float, pose)), int(lens)))
    return lenses, images


def _read_binary(cameras_file: Path, images_file: Path) -> tuple[dict[int, Lens], list[Image]]:
    def read(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    lenses, images = {}, []
    file = BytesIO(cameras_file.read_bytes())
    for _ in range(*read("<Q")):
        number, model, width, height = read("<IiQQ")
        names = _parameters(cameras_file, model)
        lenses[number] = (width, height), dict(zip(names, read(f"<{len(names)}d"), strict=True))
    file = BytesIO(images_file.read_bytes())
    for _ in range(*read("<Q")):
        _, *pose, lens = read("<I7dI")
        images.append((b"".join(iter(lambda: read("c")[0], b"\0")).decode(), pose, lens))
        file.read(24 * read("<Q")[0])
    return lenses, images
