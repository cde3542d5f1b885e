"""Does a replacement keep the plate? On real clips, on real close-ups set in motion, and on those close-ups as photos.

python -m benchmarks.replace OUT [--only clips|close-ups|photos] [--names NAME...]

Tracks and fits are kept in OUT and used again. It leaves sheets of consecutive frames there, to be looked at.
"""

import argparse
import json
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cuspid import api
from cuspid.composite.change import Change
from cuspid.composite.compositor import composite
from cuspid.composite.images import blurred, distance_px
from cuspid.composite.layers import Layers
from cuspid.composite.plate import front_of, px_per_mm_of
from cuspid.composite.shot.analysis import PlateFrame
from cuspid.detect.matte import COVER
from cuspid.geometry.arrays import Array
from cuspid.jobs.shot import open_shot
from cuspid.media.colour import to_linear
from cuspid.media.photo import read_srgb
from cuspid.render.labels import label_image
from cuspid.result.previews import dentitions_of
from cuspid.result.reading import RECORD
from cuspid.runtime.progress import silent

from .colours import lab
from .edits import EDITS, FRONT
from .measures import DATA
from .sway import Sway

ONE_TOOTH = {"restored": lambda result: api.restore(result, [11], length_mm=-1, alternatives=0)}
ONE_TOOTH |= {name: EDITS[name] for name in ("gold", "knocked_out", "fangs")}
FRAMES, WIDTH_PX = range(1, 13), 720
OFF_MM, NOTICEABLE = 0.5, 3
"""A pixel is off the enamel if it is this far from it, and has changed noticeably if by this many levels."""
CROP, CROP_MM = (400, 200), 62
"""Flicker is measured, and sheets are drawn, in a crop that is so many mm wide and follows the upper teeth."""

Enamel = Callable[[int], Array]
"""It gives a frame's mask of the teeth that people drew."""


def shot_row(folder: Path, drawn: Enamel | None = None) -> str:
    """Run every edit over a whole shot."""
    result = api.read_result(folder)
    before, after = dentitions_of(result)
    edited = {name: dentitions_of(edit(result))[1] for name, edit in (EDITS | ONE_TOOTH).items()}
    changes = {name: Change(before, each) for name, each in ({"plate": after} | edited).items()}
    shot, numbers, _ = open_shot(result, None, None, silent)
    farthest_mm, whitened, jumps = dict.fromkeys(ONE_TOOTH, 0.0), np.zeros(4), defaultdict(list)
    recent, sheet, most, differing = deque[dict[str, Array]](maxlen=3), [], 0.0, 0
    for frame, plate in shot.plates(numbers):
        if not plate:
            recent.clear()
            continue
        layers = {name: composite(plate, change) for name, change in changes.items()}
        pictures = {name: each.laid_over(frame.pixels) for name, each in layers.items()}
        differing += np.count_nonzero(pictures["plate"] != frame.pixels)
        for name in ONE_TOOTH:
            farthest_mm[name] = max(farthest_mm[name], _farthest_mm(layers[name], changes[name], frame.pixels))
        enamel = drawn(frame.number)[plate.window.box] if drawn else plate.to_picture(plate.window.is_tooth) > 0.5
        rise = (pictures["whitening"].astype(int) - frame.pixels)[plate.window.box]
        noticed, off = np.abs(rise).max(axis=2) >= NOTICEABLE, distance_px(enamel) > OFF_MM * px_per_mm_of(frame.camera)
        whitened += (noticed & off).sum(), noticed.sum(), (noticed & enamel).sum(), enamel.sum()
        recent.append({name: _crop(each, frame).astype(np.float32) for name, each in pictures.items()})
        if len(recent) == recent.maxlen:
            for name, jump in _jumps(recent).items():
                jumps[name].append(jump)
            if enamel.sum() > most:
                most, sheet = enamel.sum(), [np.hstack([each[name] for each in recent]) for name in changes]
    Image.fromarray(np.vstack(sheet).astype(np.uint8)).save(folder.with_suffix(".png"))
    flicker = {name: np.sqrt(np.divide(*np.sum(each, axis=0))) for name, each in jumps.items() if np.any(each)}
    cells = [len(numbers), differing, ", ".join(f"{mm:.1f}" for mm in farthest_mm.values())]
    cells += [f"{whitened[0] / whitened[1]:.1%}", f"{whitened[2] / whitened[3]:.0%}"]
    return " | ".join(map(str, [*cells, ", ".join(f"{flicker.get(name, np.nan):.2f}" for name in EDITS)]))


def _farthest_mm(layers: Layers, change: Change, pixels: Array) -> float:
    """Return how far the farthest pixel that changes, shadows aside, is from the changed teeth: old, new or meshes."""
    plate = layers.plate
    unshadowed = replace(layers, shadow=np.ones_like(layers.shadow)) if change.in_front else layers
    changed = (unshadowed.laid_over(pixels) != pixels).any(axis=2)[plate.window.box]
    labels = [plate.window.labels, plate.gbuffer.labels, layers.gbuffer.labels]
    away_mm = plate.to_picture(plate.window.mm_from(np.isin(labels, list(change.teeth)).any(axis=0)))
    return float(away_mm[changed].max(initial=0))


def _crop(picture: Array, frame: PlateFrame) -> Array:
    scale = CROP[0] / CROP_MM / px_per_mm_of(frame.camera)
    matrix = np.c_[scale * np.eye(2), np.array(CROP) * [0.5, 0.45] - scale * front_of(frame.camera, "upper")]
    return cv2.warpAffine(picture, matrix, CROP, flags=cv2.INTER_CUBIC)


def _jumps(crops: Sequence[dict[str, Array]]) -> dict[str, tuple[float, float]]:
    """Return the squared second difference in time of each edit and of the plate, summed where the edit shows."""
    first, middle, last = crops
    squares = {name: ((2 * middle[name] - first[name] - last[name]) ** 2).sum(axis=2) for name in middle}
    shows = {
        name: np.any([np.abs(each[name] - each["plate"]) >= NOTICEABLE for each in crops], (0, 3)) for name in EDITS
    }
    return {name: (squares[name][mask].sum(), squares["plate"][mask].sum()) for name, mask in shows.items()}


def clip_row(clip: Path, out: Path) -> str:
    return shot_row(_tracked(clip, out / clip.stem))


def close_up_row(photo: Path, out: Path) -> str:
    linear = to_linear(read_srgb(photo))
    scale = min(WIDTH_PX / linear.shape[1], 1)
    sway = Sway(linear.shape[1::-1], (round(linear.shape[1] * scale), round(linear.shape[0] * scale)), scale)
    if not (clip := out / "plates" / photo.stem).exists():
        clip.mkdir(parents=True)
        for number in FRAMES:
            Image.fromarray(sway.filmed(linear, number)).save(clip / f"plate.{number:04d}.png")
    polygons = json.loads(photo.with_suffix(".json").read_text())["teeth"]

    def drawn(number: int) -> Array:
        mask = np.zeros(sway.size[::-1], np.uint8)
        for polygon in polygons:
            cv2.fillPoly(
                mask, [np.rint(np.c_[polygon, np.ones(len(polygon))] @ sway.frame_from_photo(number).T).astype("i4")], 1
            )
        return mask > 0

    return shot_row(_tracked(clip, out / photo.stem), drawn)


def _tracked(clip: Path, folder: Path) -> Path:
    if not (folder / RECORD).exists():
        api.lips(clip, folder, movie=False, texture_size=1024)
    return folder


def photo_row(photo: Path, out: Path) -> str:
    """Restore six teeth four steps lighter, and compare the pixels that are those teeth both before and after."""
    if not ((folder := out / photo.stem) / RECORD).exists():
        api.write_result(api.reconstruct([photo], texture_size=1024), folder)
    result = api.read_result(folder)
    (view,) = result.fitted_views
    restored, matte = api.restore(result, FRONT, shade=4, alternatives=0), result.mattes[view.name]
    pictures = read_srgb(photo), api.preview(restored, view)
    labels = cv2.warpAffine(matte.labels, matte.photo_from_matte[:2], view.size, flags=0, borderValue=COVER)
    assert view.camera
    mm = px_per_mm_of(view.camera)
    own = distance_px(~(np.isin(labels, FRONT) & np.isin(label_image(restored.mouth, view, matte), FRONT))) > 0.3 * mm
    before, after = map(lab, pictures)
    peaks = [
        np.quantile((each[..., 0] - blurred(each[..., 0], mm))[distance_px(~own) > 0.5 * mm], 0.99)
        for each in (before, after)
    ]
    Image.fromarray(np.vstack(pictures)).save(folder.with_suffix(".jpg"), quality=92)
    return "{:+.1f} | {:+.1f} | {:+.1f} | {:.1f} ({:.1f})".format(*(after - before)[own].mean(axis=0), *peaks[::-1])


def main() -> None:
    photos = sorted((DATA / "photos" / "val").glob("[rs]*.jpg"))
    shot = f"Frames | Differing | Farthest mm: {', '.join(ONE_TOOTH)} | Off enamel | Whitened"
    shot += f" | Flicker: {', '.join(EDITS)}"
    parts = {
        "clips": (sorted((DATA / "footage").glob("*.mp4")), clip_row, shot),
        "close-ups": (photos, close_up_row, shot),
        "photos": (photos, photo_row, "L* | a* | b* | Gloss (photo's)"),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--names", nargs="+")
    options = parser.parse_args()
    for part in [options.only] if options.only else parts:
        paths, row, header = parts[part]
        print(f"\n| {part.capitalize()} | {header} |")
        for path in (path for path in paths if not options.names or path.stem in options.names):
            try:
                print(f"| {path.stem} | {row(path, options.out.absolute() / part)} |", flush=True)
            except api.InputError as error:
                print(f"| {path.stem} | refused: {error} |")


if __name__ == "__main__":
    main()
