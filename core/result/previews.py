"""What a restoration or a design adds to a result folder: the photos with the new teeth, alternatives, and solids."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..composite.change import Change
from ..composite.compositor import composite
from ..composite.materials import Dentition
from ..composite.photo import photo_plate
from ..composite.shade import gain_of
from ..composite.surfaces import Surfaces
from ..design import ALTERNATIVES_PICTURE, COMPARISONS, PREVIEWS, SCAN_PICTURE, SOLIDS
from ..design.tissue import with_teeth
from ..detect.matte import UNKNOWN, Matte
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..model.mouth import Mouth, View
from ..model.numbers import row_of
from ..model.restoration import Restoration
from ..runtime.progress import Progress
from ..runtime.threads import in_pairs
from ..stl import write_stl
from .reconstruction import Reconstruction
from .scan_previews import scan_pictures, write_mock_ups

JPEG = {"quality": 95, "subsampling": "4:4:4"}
BEFORE, AFTER = "Before", "After (a simulation)"
PANEL_PX = 1000
MARGINS = (0.22, 0.3)
"""How much of the face shows beside the teeth, and above and below them, as a share of their width."""


def write_previews(result: Reconstruction, folder: Path, progress: Progress) -> None:
    restoration = result.restoration or Restoration({}, {})
    _write_solids(result.mouth, restoration, folder / SOLIDS)
    views = [view for view in result.fitted_views if view.name in result.mattes]
    write_mock_ups(result, folder / SOLIDS)
    if not views:
        if result.scans and result.designed:
            pictures, titles = scan_pictures(result, *dentitions_of(result)), cycle((BEFORE, AFTER))
            _save(_sheet(list(map(_titled, pictures, titles))), folder / PREVIEWS / SCAN_PICTURE)
        return
    change, changed = Change(*dentitions_of(result)), {}
    original = Surfaces(change.before.mouth)

    def write(view: View) -> None:
        before, (after,) = result.photos[view.name].pixels(), _shown(result, view, [change], original)
        _save(Image.fromarray(after), folder / PREVIEWS / f"{view.name}.jpg")
        if count := cv2.countNonZero(cv2.absdiff(before, after).reshape(len(before), -1)):
            panels = [_panel(*pair, result.mattes[view.name]) for pair in ((before, BEFORE), (after, AFTER))]
            _save(_sheet(panels), folder / COMPARISONS / f"{view.name}.jpg")
            changed[view] = count * _frontal(view) / view.size[0] ** 2

    for i, _ in enumerate(in_pairs(write, views)):
        progress(i / (len(views) + len(restoration.alternatives)), "Drawing previews")
    if changed and len(restoration.alternatives) > 1:
        progress(0.8, "Drawing alternatives")
        best = max(views, key=lambda view: changed.get(view, 0))
        _save(_sheet(list(_alternative_panels(result, restoration, best, original))), folder / ALTERNATIVES_PICTURE)


def preview(result: Reconstruction, view: View) -> Array:
    """Return a fitted photo with the restored or designed teeth, as 8-bit sRGB."""
    before, after = dentitions_of(result)
    return _shown(result, view, [Change(before, after)], Surfaces(before.mouth))[0]


def previews(result: Reconstruction) -> dict[str, Array]:
    """Return the preview of each fitted photo, by its name. This is quicker than asking for each."""
    change, views = Change(*dentitions_of(result)), result.fitted_views
    original = Surfaces(change.before.mouth)
    return dict(in_pairs(lambda view: (view.name, _shown(result, view, [change], original)[0]), views))


def dentitions_of(result: Reconstruction) -> tuple[Dentition, Dentition]:
    """Return the teeth as the result's pictures show them, and as they now are."""
    restoration = result.restoration or Restoration({}, {})
    now = Dentition(result.mouth, result.textures, restoration.shades, frozenset(restoration.teeth))
    if not (designed := result.designed):
        return Dentition(result.photographed or result.mouth, result.textures, restoration.shades), now
    added = {fdi: gain_of(now.shades.get(fdi, 0)) + gain_of(shift) for fdi, shift in designed.shades.items()}
    shades = {**now.shades, **{fdi: gain.tolist() for fdi, gain in added.items()}}
    now = replace(now, shades=shades, restored=now.restored | designed.fresh)
    return dentitions_of(designed.before)[0], now.wearing(designed.braces)


def _shown(result: Reconstruction, view: View, changes: Sequence[Change], original: Surfaces) -> list[Array]:
    pixels, matte = result.photos[view.name].pixels(), result.mattes.get(view.name)
    plate = view.camera and matte and photo_plate(pixels, matte, view.camera, changes[0].before.mouth, original)
    return list(in_pairs(lambda change: composite(plate, change).laid_over(pixels) if plate else pixels, changes))


def _write_solids(mouth: Mouth, restoration: Restoration, folder: Path) -> None:
    for fdi in restoration.teeth.keys() & mouth.teeth.keys():
        folder.mkdir(exist_ok=True)
        write_stl(folder / f"{fdi}.stl", Mouth({fdi: mouth.teeth[fdi]}, {}))
    for row in set(map(row_of, restoration.teeth)):
        write_stl(folder / f"{row}.stl", mouth, [row])


def _frontal(view: View) -> float:
    """Return nearly 1 for a photo from the front, and little for one of the biting surfaces."""
    return max(view.camera.frontal, 0.1) ** 2 if view.camera else 0.0


def _alternative_panels(
    result: Reconstruction, restoration: Restoration, view: View, original: Surfaces
) -> Iterator[Image.Image]:
    before, after = dentitions_of(result)
    offers = [Change(before, replace(after, mouth=with_teeth(after.mouth, each))) for each in restoration.alternatives]
    for number, pixels in enumerate(_shown(result, view, offers, original)):
        yield _panel(pixels, f"Alternative {number}" if number else "Most probable", result.mattes[view.name])


def _panel(pixels: Array, title: str, matte: Matte) -> Image.Image:
    """Return the mouth's part of a picture, with a title on it."""
    teeth = apply(matte.photo_from_matte, np.argwhere(matte.labels > UNKNOWN)[:, ::-1])
    margins = np.ptp(teeth, axis=0).max() * np.array(MARGINS)
    box = np.clip([teeth.min(axis=0) - margins, teeth.max(axis=0) + margins], 0, pixels.shape[1::-1])
    width, height = box[1] - box[0]
    panel = Image.fromarray(pixels).resize((PANEL_PX, round(PANEL_PX * height / width)), box=tuple(box.ravel()))
    return _titled(panel, title)


def _titled(panel: Image.Image, title: str) -> Image.Image:
    font = ImageFont.load_default(PANEL_PX // 32)
    ImageDraw.Draw(panel).text((16, 10), title, "white", font, stroke_width=2, stroke_fill="black")
    return panel


def _sheet(panels: Sequence[Image.Image]) -> Image.Image:
    """Return the panels as one picture, two to a row."""
    width, height = (side + 8 for side in panels[0].size)
    sheet = Image.new("RGB", (2 * width - 8, -(-len(panels) // 2) * height - 8), "white")
    for i, panel in enumerate(panels):
        sheet.paste(panel, (i % 2 * width, i // 2 * height))
    return sheet


def _save(picture: Image.Image, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    picture.save(path, "JPEG", **JPEG)
