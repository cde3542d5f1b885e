"""Synthetic inputs of any size for the speed benchmark: `python -m benchmarks.workloads KIND COUNT PATH`."""

import runpy
import sys
from pathlib import Path

import cv2
import numpy as np
import trimesh
from PIL import Image

from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import pixel_grid
from cuspid.jobs import SAMPLE
from cuspid.media.files import find_photos
from cuspid.media.movie import write_movie
from cuspid.model.prior import load_prior
from training.scans.rows import random_jaws, scanned

FRAME, ZOOM = (1920, 1080), 1.5
"""The mouth is then some 300 px wide."""


def photos(folder: Path, count: int, pixels: float) -> None:
    """Copies of the sample's three, each of so many `pixels`."""
    folder.mkdir()
    paths = list(find_photos([SAMPLE]).values())
    for first, path in enumerate(paths):
        with Image.open(path) as photo:
            scale = (pixels / (photo.width * photo.height)) ** 0.5
            large = photo.resize((round(photo.width * scale), round(photo.height * scale)))
            for copy in range(first, count, len(paths)):
                large.save(folder / f"{copy}.jpg", quality=92, exif=photo.getexif())


def clip(path: Path, count: int) -> None:
    """The sample's smile in a face that sways, while its chin and lower teeth move as in speech."""
    filmed = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "support" / "filmed.py"))
    face, (_, middle) = filmed["face"](0), filmed["MOUTH"]
    x, y = np.moveaxis(pixel_grid(*filmed["SIZE"]).astype("f4"), -1, 0)
    chin = np.clip((y - middle) / 8, 0, 1) * np.exp(-(((x - 200) / 130) ** 2))

    def picture(frame: int) -> Array:
        talking = cv2.remap(face, x, (y - 7 * np.sin(frame / 3) ** 2 * chin).astype("f4"), cv2.INTER_CUBIC)
        placed = ZOOM * filmed["motion"](frame) + [[0, 0, 660], [0, 0, 160]]
        return cv2.warpAffine(talking, placed, FRAME, flags=cv2.INTER_CUBIC, borderValue=filmed["BACKDROP"])

    write_movie(path, map(picture, range(count)), 24)


def scan(path: Path, faces: int, seed: int = 0) -> None:
    """An upper row, divided until it has this many faces."""
    rng = np.random.default_rng(seed)
    vertices, triangles, _ = scanned(random_jaws(load_prior(), rng, disorder=0.5)[0], rng)
    mesh = trimesh.Trimesh(vertices, triangles, process=False)
    while (lacking := (faces - len(mesh.faces)) // 3) > 0:
        mesh = mesh.subdivide(np.arange(min(lacking, len(mesh.faces))))
    mesh.export(path)


def scans(folder: Path, count: int) -> None:
    """Of as many people. The more there are, the finer each is."""
    folder.mkdir()
    for seed in range(count):
        scan(folder / f"{seed}.ply", 10_000 * count, seed)


def shapes(path: Path, count: int) -> None:
    """Upper central incisors from the prior."""
    prior, rng = load_prior(), np.random.default_rng(0)
    draws = np.linalg.cholesky(prior.covariance) @ rng.standard_normal((len(prior.covariance), count))
    np.save(path, [prior.instance(draw.reshape(prior.mean().shape), [11])[11] for draw in draws.T])


MAKERS = {
    "photos": lambda path, count: photos(path, count, 3.9e6),
    "portraits": lambda path, count: photos(path, count, 24e6),
    "clip": clip,
    "mesh": scan,
    "scans": scans,
    "shapes": shapes,
}

if __name__ == "__main__":
    MAKERS[sys.argv[1]](Path(sys.argv[3]), int(sys.argv[2]))
