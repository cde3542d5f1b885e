"""Measure what a scan makes of photos: `python -m benchmarks.scan_photos OUT [COUNT]`.

It counts the person's own photos and the strangers' that `fit --mouth` refuses, and measures the bite that it takes.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image, ImageOps

from cuspid import api
from cuspid.geometry.transforms import apply
from cuspid.model.numbers import ROWS
from cuspid.scans.strangers import STRANGER

from .measures import DATA, half_of_scans
from .people import Person, load_person
from .scenes import five_views, sitter, three_smiles


def refused(photos: Sequence[Path], scan: api.Reconstruction) -> list[str]:
    """Return the names of those that are refused as a stranger's, when each is given alone."""
    names = []
    for photo in photos:
        try:
            api.texture([photo], scan, texture_size=None)
        except api.InputError as error:
            names += [photo.stem] if STRANGER.partition(";")[0] in str(error) else []
    return names


def spoilt(photo: Path, out: Path) -> Iterator[Path]:
    """Yield a photo, and copies that are small, mirrored, and cropped to the front teeth."""
    yield photo
    picture = Image.open(photo).convert("RGB")
    cropped = picture.crop(tuple(np.tile(picture.size, 2) * [0.22, 0.1, 0.78, 0.62]))
    small = ImageOps.contain(picture, (170, 170))
    for name, copy in (("small", small), ("mirrored", ImageOps.mirror(picture)), ("cropped", cropped)):
        copy.save(path := out / f"{photo.stem}-{name}.jpg")
        yield path


def bite_error_mm(result: api.Reconstruction, person: Person, folder: Path) -> float:
    """Return the mean distance of the lower crowns from their true place, with the upper row in its own."""
    lower, placed = result.scans[1], []
    for scan in result.scans:
        points = trimesh.load_mesh(folder / f"{scan.row}.ply", process=False).vertices
        true = person[scan.row].vertices[: len(points)]
        true_from_file = trimesh.registration.procrustes(points, true, reflection=False, scale=False)[0]
        placed.append(apply(true_from_file @ scan.scan_from_mouth, lower.vertices[lower.vertex_labels > 0]))
    return float(np.linalg.norm(placed[0] - placed[1], axis=1).mean())


def scanned(folder: Path) -> api.Reconstruction:
    return api.scan([folder / f"{row}.ply" for row in ROWS], texture_size=None)


def main() -> None:
    (out := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    scan = scanned(DATA / "mouth" / "scan")
    own = [copy for photo in sorted((DATA / "mouth" / "photos").iterdir()) for copy in spoilt(photo, out)]
    strangers = sorted([*(DATA / "five-views").glob("*.jpg"), *(DATA / "photos" / "val").glob("*.jpg")])
    print(f"The real person: of {len(own)} own photos, refused {refused(own, scan)}")
    print(f"Of {len(strangers)} strangers', refused {len(refused(strangers, scan))}", flush=True)
    print("| Scan | Own renders refused | Real strangers refused | Bite by contact, mm | Front | Three views |")
    for i, folder in enumerate(half_of_scans(tuning=False)[: int(sys.argv[2]) if sys.argv[2:] else None]):
        person, scan, shots = load_person(folder), scanned(folder), out / folder.name
        five_views(model := sitter(person, i), shots)
        three_smiles(model, shots / "smiles")
        own, others = sorted(shots.rglob("*.jpg")), strangers[i % 4 :: 4]
        shut = [shots / f"{name}.jpg" for name in ("front", "left", "right")]
        results = scan, *(api.texture(shut[:count], scan, texture_size=None) for count in (1, 3))
        counts = (f"{len(refused(photos, scan))} of {len(photos)}" for photos in (own, others))
        errors = (f"{bite_error_mm(each, person, folder):.2f}" for each in results)
        print("|", " | ".join([folder.name, *counts, *errors]), "|", flush=True)


if __name__ == "__main__":
    main()
