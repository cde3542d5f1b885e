"""A known answer: our own smile is path-traced before and after each of seven edits, and `replace` is given the first.

python -m benchmarks.known_answer OUT [--compare COMMAND] [--fitted] [--edits gold rot]
python -m benchmarks.known_answer OUT --manual docs/edits.jpg

It prints colour errors against the second render, and leaves a sheet in OUT, to be looked at. Renders, results and
the other command's composites are kept in OUT and used again, so start afresh after changing the scene or an edit.
"""

import argparse
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cuspid import api
from cuspid.geometry.arrays import Array
from cuspid.jobs import SAMPLE
from cuspid.lips.method import with_lips
from cuspid.media.colour import to_linear
from cuspid.media.footage import open_footage
from cuspid.media.photo import open_photo, read_srgb
from cuspid.model.footage import Moment, frame_name
from cuspid.result.clip import with_fingerprints
from cuspid.result.reading import RECORD
from cuspid.track.plate import Plate

from .colours import colour_error
from .edits import EDITS
from .path_traced import CAMERA, JAW, MOUTH, POSE, render, true_opening, true_result
from .sway import Sway

THIS_VERSION = [sys.executable, "-m", "cuspid"]
STILL_FRAMES, MEASURED = range(1, 4), range(2, 3)
NOTICEABLE = 2.3
"""An edit has changed a pixel if it differs by this much in CIE76, which is about the least that can be seen."""

CLIP_FRAMES, SHOWN = range(1, 13), range(6, 9)
CLIP_SIZE, CLIP_SCALE, PANEL = (600, 392), 0.62, np.s_[110:300, 56:552]
"""The manual's clip has about 8 pixels per mm."""
GUTTER_PX = 4
JPEG = {"quality": 84, "subsampling": "4:4:4", "optimize": True}


def known_answer(out: Path, edits: Sequence[str], other: Sequence[str], fitted: bool) -> None:
    """Print the errors of doing nothing, of any `other` command and of this version, and draw their sheet.

    The mouth and the track are the true ones, unless they are to be `fitted` to the picture.
    """
    face = _kept_picture(out / "renders" / "face.png", lambda: render(true_result()))
    plate = _kept_picture(out / "renders" / "before.png", lambda: render(true_result(), face))
    again = _kept_picture(out / "renders" / "other_seed.png", lambda: render(true_result(), face, seed=1))
    for frame in STILL_FRAMES:
        _kept_picture(out / "still" / f"plate.{frame:04d}.png", lambda: plate)
    true = _kept_result(out / "true" / "before", lambda: _truly_tracked(out / "still"))
    before = _tracked(out / "still", out / "fitted" / "before") if fitted else true
    opening, rows, errors = true_opening(), [], {}
    for edit in edits:
        answer = _kept_picture(
            out / "renders" / f"{edit}.png", lambda edit=edit: render(api.read_result(_edited(true, edit)), face)
        )
        pictures = {"Plate": plate, "Path-traced": answer}
        if other:
            if not (folder := before.parent / "other" / edit).exists():
                _replace(other, before, edit, folder, MEASURED)
            pictures["Other"] = _composites(folder)[0]
        _replace(THIS_VERSION, before, edit, folder := before.parent / "replaced" / edit, MEASURED)
        pictures["This version"] = _composites(folder)[0]
        changed = colour_error(answer, plate) > NOTICEABLE
        maps = [colour_error(picture, answer) for picture in pictures.values() if picture is not answer]
        errors[edit] = np.array([(each[opening | changed].mean(), each[changed].mean()) for each in maps])
        rows.append({f"{_title(edit)}: {name.lower()}": picture[MOUTH] for name, picture in pictures.items()})
    _sheet(rows).save(out / f"{before.parent.name}.png")
    print("\nMean CIE76 inside the mouth, and in brackets only where the edit changes the picture.")
    print(f"Two renders that differ only in their seed are {colour_error(again, plate)[opening].mean():.2f} apart.\n")
    print("| Edit | Doing nothing |", "Other | This version | Ratio |" if other else "This version |")
    for name, own in (errors | {"mean": np.mean(list(errors.values()), axis=0)}).items():
        figures = [*own, own[2] / own[1]] if other else own
        print(f"| {_title(name)} |", *("{:.2f} ({:.2f}) |".format(*each) for each in figures))


def manual_sheet(out: Path, path: Path) -> None:
    """Draw the plate and every edit on consecutive frames of a clip of the sample, fitted and tracked as any other."""
    clip, photo = out / "manual" / "clip", to_linear(read_srgb(SAMPLE / "front.jpg"))
    sway = Sway(photo.shape[1::-1], CLIP_SIZE, CLIP_SCALE)
    plates = {n: _kept_picture(clip / f"plate.{n:04d}.png", lambda n=n: sway.filmed(photo, n)) for n in CLIP_FRAMES}
    before = _tracked(clip, out / "manual" / "before")
    rows = {"Plate": [plates[frame] for frame in SHOWN]}
    for edit in EDITS:
        _replace(THIS_VERSION, before, edit, folder := before.parent / "replaced" / edit, SHOWN)
        rows[_title(edit)] = _composites(folder, SHOWN)
    labelled = [
        {f"{title}, frame {frame}": picture[PANEL] for frame, picture in zip(SHOWN, pictures, strict=True)}
        for title, pictures in rows.items()
    ]
    _sheet(labelled).save(path, "JPEG", **JPEG)


def _truly_tracked(clip: Path) -> api.Reconstruction:
    """Return the true mouth with the true camera. Only its lips are found from the picture."""
    result, footage = true_result(), open_footage(clip)
    moments = {frame: Moment(str(footage.file(frame)), POSE, JAW, 1.0) for frame in footage.sources}
    track = with_fingerprints(Plate(footage, CAMERA).track(CAMERA, moments), footage)
    track = with_lips(replace(track, movie=False), result.mouth)
    view = track.view(STILL_FRAMES[0])
    return replace(result, views=[view], photos={view.name: open_photo(Path(view.source), view.name)}, track=track)


def _tracked(clip: Path, folder: Path) -> Path:
    if not (folder / RECORD).exists():
        api.lips(clip, folder, movie=False)
    return folder


def _edited(before: Path, edit: str) -> Path:
    return _kept_result(before.parent / edit, lambda: EDITS[edit](replace(api.read_result(before), track=None)))


def _replace(command: Sequence[str], before: Path, edit: str, folder: Path, frames: range) -> None:
    arguments = ["replace", before, "--mouth", _edited(before, edit), "-o", folder, "--progress=none"]
    subprocess.run([*command, *arguments, f"--frames={frames[0]}-{frames[-1]}"], check=True, stdout=subprocess.DEVNULL)


def _composites(folder: Path, frames: range = MEASURED) -> list[Array]:
    return [read_srgb(folder / "composites" / f"{frame_name(frame)}.png") for frame in frames]


def _kept_picture(path: Path, make: Callable[[], Array]) -> Array:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(make()).save(path)
    return read_srgb(path)


def _kept_result(folder: Path, make: Callable[[], api.Reconstruction]) -> Path:
    if not (folder / RECORD).exists():
        api.write_result(make(), folder)
    return folder


def _title(edit: str) -> str:
    return edit.replace("_", " ").capitalize()


def _sheet(rows: Sequence[Mapping[str, Array]]) -> Image.Image:
    """Lay out rows of equal pictures, each under its label."""
    height, width = np.add(next(iter(rows[0].values())).shape[:2], GUTTER_PX).tolist()
    sheet = Image.new("RGB", (len(rows[0]) * width - GUTTER_PX, len(rows) * height - GUTTER_PX), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for i, row in enumerate(rows):
        for j, (label, picture) in enumerate(row.items()):
            sheet.paste(Image.fromarray(picture), (j * width, i * height))
            draw.text((j * width + 6, i * height + 3), label, "black", font)
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--compare", type=shlex.split, default=[], metavar="COMMAND", help="another version's `cuspid`")
    parser.add_argument("--fitted", action="store_true", help="fit the mouth and the track to the picture")
    parser.add_argument("--edits", nargs="+", choices=EDITS, default=list(EDITS))
    parser.add_argument("--manual", type=Path, metavar="JPEG", help="measure nothing: draw the manual's sheet")
    options = parser.parse_args()
    if options.manual:
        manual_sheet(options.out.absolute(), options.manual)
    else:
        known_answer(options.out.absolute(), options.edits, options.compare, options.fitted)


if __name__ == "__main__":
    main()
