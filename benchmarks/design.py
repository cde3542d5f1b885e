"""Veneers, straightening and whitening with no hand work, on real smiles, and the time that a design takes.

python -m benchmarks.design OUT [--names NAME...] [--only pictures|speed]

Fits are kept in OUT and used again. It leaves a sheet for each person there, to be looked at.
"""

import argparse
import json
import time
from itertools import combinations
from pathlib import Path

import cv2
import manifold3d
import numpy as np
from PIL import Image

from cuspid import api
from cuspid.composite.images import distance_px
from cuspid.design.handles import dragged
from cuspid.design.measures import size_of
from cuspid.geometry.arrays import Array
from cuspid.geometry.transforms import apply
from cuspid.jobs import SAMPLE
from cuspid.jobs.design import sketch
from cuspid.model.mouth import Mouth
from cuspid.result.reading import RECORD

from .colours import lab
from .measures import DATA

DESIGNS = {
    "six": api.Design([api.Treatment("veneers", "13-23")]),
    "ten": api.Design([api.Treatment("veneers", "15-25"), api.Treatment("shade", name="BL3")]),
    "straight": api.Design([api.Treatment("straighten")]),
    "white": api.Design([api.Treatment("shade", name="BL2")]),
}
SMILES, PANEL = 20, (640, 320)


def people() -> dict[str, list[Path]]:
    labels = json.loads((DATA / "smiles/val/labels.json").read_text())
    photos = sorted(DATA.glob("photos/val/[rs]*.jpg"))
    photos += [DATA / "smiles/val" / name for name in sorted(labels) if labels[name]["lips"] == "teeth"][:SMILES]
    portraits = {folder.name: sorted(folder.glob("*.jpg")) for folder in sorted(DATA.glob("portraits/val/wide*"))}
    return {photo.stem: [photo] for photo in photos} | portraits


def row(photos: list[Path], folder: Path) -> str:
    if not (folder / RECORD).exists():
        api.write_result(api.reconstruct(photos, texture_size=512), folder)
    result = api.read_result(folder)
    view = max(result.fitted_views, key=lambda each: each.camera.frontal if each.camera else 0)
    designed = {name: api.design(result, design, texture_size=None) for name, design in DESIGNS.items()}
    pictures = {"photo": result.photos[view.name].pixels()} | {n: api.preview(r, view) for n, r in designed.items()}
    matte = result.mattes[view.name]
    teeth = apply(matte.photo_from_matte, np.argwhere(matte.labels > 10)[:, ::-1])
    middle, reach = (teeth.min(axis=0) + teeth.max(axis=0)) / 2, np.ptp(teeth[:, 0]) * np.array([0.56, 0.28])
    panels = [
        Image.fromarray(each).crop((*middle - reach, *middle + reach)).resize(PANEL) for each in pictures.values()
    ]
    Image.fromarray(np.hstack(panels)).save(folder.with_suffix(".jpg"), quality=92)

    labels = cv2.warpAffine(matte.labels, matte.photo_from_matte[:2], view.size, flags=cv2.INTER_NEAREST)
    depth = distance_px(~np.isin(labels, (11, 21)))
    centrals = depth > 0.3 * depth.max()
    lighter = [(lab(pictures[n]) - lab(pictures["photo"]))[centrals, 0].mean() for n in ("ten", "white")]
    old, new = (_centrals(each.mouth) for each in (result, designed["six"]))
    ratios = ", ".join(f"{width / length:.2f}" for width, length in new)
    overlap = max(_overlap_mm3(result.mouth, each.mouth) for each in designed.values())
    return f"{ratios} | {(new - old).min():+.2f} | {lighter[0]:+.1f}, {lighter[1]:+.1f} | {overlap:.3f}"


def _centrals(mouth: Mouth) -> Array:
    return np.array([size_of(fdi, mouth.teeth[fdi].vertices) for fdi in (11, 21) if fdi in mouth.teeth])


def _overlap_mm3(before: Mouth, after: Mouth) -> float:
    """Return the most volume that a changed tooth shares with another."""
    changed = {fdi for fdi, tooth in after.teeth.items() if tooth.vertices is not before.teeth[fdi].vertices}
    solids = {
        fdi: manifold3d.Manifold(manifold3d.Mesh(tooth.vertices.astype("f4"), tooth.triangles.astype("u4")))
        for fdi, tooth in after.teeth.items()
    }
    return max(((solids[a] ^ solids[b]).volume() for a, b in combinations(solids, 2) if {a, b} & changed), default=0)


def speed() -> None:
    """Print the wall seconds of each design of the sample with its three previews, and the ms of a handle's step."""
    result = api.reconstruct([SAMPLE], texture_size=512)
    for name, design in DESIGNS.items():
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            api.previews(api.design(result, design, texture_size=None))
            seconds.append(time.perf_counter() - start)
        print(f"| {name} | {np.median(seconds):.1f} s |")
    drawn, seconds = sketch(result, DESIGNS["ten"], result.fitted_views[0]), []
    for handle in drawn.handles(DESIGNS["ten"]):
        start = time.perf_counter()
        drawn.outlines(dragged(DESIGNS["ten"], handle, 0.5))
        seconds.append(time.perf_counter() - start)
    print(f"| handle | {1000 * np.median(seconds):.0f} ms; at worst {1000 * max(seconds):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--names", nargs="+")
    parser.add_argument("--only", choices=("pictures", "speed"))
    options = parser.parse_args()
    if options.only != "speed":
        print("| Person | Centrals' ratios | Least growth, mm | Centrals' L*: ten, white | Overlap, mm³ |")
        for name, photos in people().items():
            if not options.names or name in options.names:
                try:
                    print(f"| {name} | {row(photos, options.out / name)} |", flush=True)
                except api.InputError as error:
                    print(f"| {name} | refused: {error} |")
    if options.only != "pictures":
        speed()


if __name__ == "__main__":
    main()
