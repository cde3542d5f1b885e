"""How far the teeth and their colour move when the same photos are saved in another way.

python -m benchmarks.files PHOTOS [CASE...]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import trimesh

from cuspid import api
from cuspid.geometry.arrays import Array, dot
from cuspid.geometry.mesh import vertex_normals
from cuspid.media.files import find_photos
from cuspid.media.photo import open_photo
from cuspid.model.numbers import ROWS, row_of
from cuspid.model.template import IS_CROWN, QUADS

from .savers import ALTERED, SAVERS, Saver, by_pillow, private_tags


def distance_mm(one: api.Reconstruction, other: api.Reconstruction) -> float:
    """Return the mean distance along the normals between the crowns that the first saw, after a similarity per row."""
    gaps = []
    for row in ROWS:
        if teeth := [fdi for fdi in sorted(one.seen & other.mouth.teeth.keys()) if row_of(fdi) == row]:
            own, theirs = (np.array([each.mouth.teeth[fdi].vertices for fdi in teeth]) for each in (one, other))
            normals = np.vstack([vertex_normals(tooth, QUADS)[IS_CROWN] for tooth in own])
            own, theirs = np.vstack(own[:, IS_CROWN]), np.vstack(theirs[:, IS_CROWN])
            gaps.append(np.abs(dot(trimesh.registration.procrustes(theirs, own, reflection=False)[1] - own, normals)))
    return float(np.concatenate(gaps).mean())


def colour_gaps(one: api.Reconstruction, other: api.Reconstruction) -> list[float]:
    """Return the largest difference of a channel's mean, in 8-bit levels, for the teeth and for the gums."""
    pairs = zip(vars(one.textures).values(), vars(other.textures).values(), strict=True)
    return [float(np.abs(own.colour.mean((0, 1)) - theirs.colour.mean((0, 1))).max()) for own, theirs in pairs]


def _cases() -> Iterator[tuple[str, list[Saver]]]:
    """Yield each case's name and its savers, which take the photos in turn."""
    yield from ((name, [saver]) for name, saver in (SAVERS | ALTERED).items())
    yield "one in greyscale", [ALTERED["greyscale"], *[SAVERS["PNG"]] * 99]
    yield "mixed sizes", [Saver(".png", _resized(scale)) for scale in (1, 1.7, 0.75)]
    yield "mixed kinds", [SAVERS[name] for name in ("EXR, ACEScg", "JPEG on its side", "Display P3 JPEG")]
    stale = private_tags(FocalLengthIn35mmFilm=26, ExifImageWidth=4032, ExifImageHeight=3024)
    yield "crop with a phone's EXIF", [Saver(".png", partial(by_pillow, exif=stale))]


def _resized(scale: float) -> Callable[[Path, Array], None]:
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return lambda path, pixels: by_pillow(path, cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=how))


def _fitted(photos: dict[str, Path], savers: list[Saver]) -> api.Reconstruction:
    with tempfile.TemporaryDirectory() as folder:
        for i, (name, path) in enumerate(photos.items()):
            savers[i % len(savers)].save(Path(folder, name), open_photo(path).pixels())
        return api.reconstruct([folder], hints=api.Hints(colour_space=savers[0].space), texture_size=512)


def main() -> None:
    photos, chosen = find_photos([Path(sys.argv[1])]), sys.argv[2:]
    clean = _fitted(photos, [SAVERS["PNG"]])
    print("| Saved as | Crowns, mm | Enamel, levels | Gum, levels | Photos fitted | Other teeth |\n" + "|---" * 6 + "|")
    for name, savers in _cases():
        if name != "PNG" and (not chosen or any(word in name for word in chosen)):
            fit = _fitted(photos, savers)
            enamel, gum = colour_gaps(clean, fit)
            others = sorted(clean.mouth.teeth.keys() ^ fit.mouth.teeth.keys())
            print(
                f"| {name} | {distance_mm(clean, fit):.3f} | {enamel:.1f} | {gum:.1f} "
                f"| {len(fit.fitted_views)} of {len(clean.fitted_views)} | {', '.join(map(str, others))} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
