"""Tracking against known motion, and its speed: `python -m benchmarks.track OUT [accuracy] [speed] [footage]`.

Renders are kept in OUT and used again. `footage` tracks the real clips, whose overlay movies are for a person to watch.
"""

import argparse
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from cuspid import api
from cuspid.geometry.arrays import Array, dot
from cuspid.geometry.cameras import Camera
from cuspid.geometry.mesh import vertex_normals
from cuspid.geometry.transforms import apply
from cuspid.model import template
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import ROWS, Row, place_of, row_of
from cuspid.surface.gums import with_gums

from . import clips
from .measures import DATA, crown_points, fit_from_scan
from .people import Person, load_person
from .scenes import five_views, sitter
from .timing import report

TIMED = {"1080p": ((1920, 1080), 1.0, 3000), "4K close-up": ((3840, 2160), 7.0, 112)}
"""Each movie has a size, an enlargement of the rendered clip, and a number of frames."""


def prepared(out: Path, name: str) -> Path:
    """Return a folder with one scanned person's clip, the mouth fitted to five photos of them, and their true mouth."""
    folder = out / name
    if not (folder / "true").exists():
        person = sitter(load_person(DATA / "scans" / name), 0)
        if not (folder / "photos").exists():
            clips.render_clip(person, clips.TAKES[name], folder / "clip")
            five_views(person, folder / "photos")
        api.write_result(fitted := api.reconstruct([folder / "photos"], texture_size=None), folder / "mouth")
        api.write_result(replace(fitted, mouth=true_mouth(fitted.mouth, person.person)), folder / "true")
    return folder


def true_mouth(fitted: Mouth, person: Person) -> Mouth:
    """Return fitted teeth, drawn onto the scan's crowns and gum lines from coarse to fine."""
    reference, teeth = crown_points(person), {}
    for row, scan in person.items():
        own = {fdi: tooth.vertices for fdi, tooth in fitted.teeth.items() if row_of(fdi) == row and fdi in reference}
        scan_from_fit, labels = np.linalg.inv(fit_from_scan(own, reference)), scan.labels[scan.triangles]
        for fdi, vertices in own.items():
            rim = scan.vertices[scan.triangles[(labels == fdi).any(axis=1) & (labels != fdi).any(axis=1)]].mean(axis=1)
            teeth[fdi] = _wrapped(apply(scan_from_fit, vertices), reference[fdi], rim)
    return with_gums(teeth)


def _wrapped(vertices: Array, crown: Array, rim: Array) -> Array:
    own, line = np.flatnonzero(template.IS_CROWN), template.GUM_LINE
    for reach_mm in np.geomspace(5, 0.5, 16):
        nearest = own[cKDTree(vertices[own]).query(crown)[1]]
        normals, pulls = vertex_normals(vertices, template.QUADS)[nearest], np.zeros_like(vertices)
        np.add.at(pulls, nearest, normals * dot(crown - vertices[nearest], normals)[:, None])
        counts = np.bincount(nearest, minlength=len(vertices)) + 1e-3
        pulls[line] += rim[cKDTree(rim).query(vertices[line])[1]] - vertices[line]
        counts[line] += 1
        kernel = 1 / (1 + cdist(vertices, vertices, "sqeuclidean") / reach_mm**2) ** 4
        vertices = vertices + kernel @ pulls / (kernel @ counts)[:, None]
    return vertices


def errors(result: api.Reconstruction, reference: dict[int, Array], take: clips.Take) -> dict[str, float]:
    """Lay the scan's front teeth on the fitted ones once, carry them by the track, and measure their errors."""
    assert result.track
    views = [result.track.view(frame).camera for frame in clips.FRAMES]
    true, carried, misses = {}, {}, {}
    for row in ROWS:
        front = [fdi for fdi in reference if row_of(fdi) == row and place_of(fdi) <= 3 and fdi in result.mouth.teeth]
        laid = fit_from_scan({fdi: result.mouth.teeth[fdi].vertices for fdi in front}, reference)
        centres = np.array([reference[fdi].mean(axis=0) for fdi in front])
        true[row] = np.array([apply(_true_pose(take, frame, row), centres) for frame in clips.FRAMES])
        carried[row] = np.array([apply(view.camera_from_row[row] @ laid, centres) for view in views if view])
        misses[row] = Camera(result.track.K).project(carried[row]) - Camera(clips.K).project(true[row])

    def during(*parts: range) -> Array:
        return np.concatenate(parts) - 1

    def openings_mm(points: dict[Row, Array]) -> Array:
        return np.linalg.norm(points["upper"].mean(axis=1) - points["lower"].mean(axis=1), axis=1)

    shown = during(clips.STILL, clips.TALK[:-2], clips.END[1:])
    size = np.ptp(true["upper"][0, :, 0]) / np.ptp(carried["upper"][0, :, 0])
    opening = np.abs(size * openings_mm(carried) - openings_mm(true))
    slip_mm = (
        np.linalg.norm(misses["upper"] - misses["upper"][shown].mean(axis=0), axis=2).mean(axis=1) / clips.PX_PER_MM
    )
    depth_mm = (size * carried["upper"] - true["upper"])[..., 2].mean(axis=1)
    still = np.concatenate([points[during(clips.STILL)] for points in carried.values()], axis=1)
    return {
        **{f"{row} front teeth, px": np.linalg.norm(misses[row][shown], axis=2).mean() for row in ROWS},
        **{
            f"{row} front teeth less their constant offset, px": np.linalg.norm(
                misses[row][shown] - misses[row][shown].mean(axis=0), axis=2
            ).mean()
            for row in ROWS
        },
        "opening, mean mm": opening[shown].mean(),
        "opening, worst mm": opening[shown].max(),
        "jitter while still, rms mm in 3D": np.sqrt(still.var(axis=0).sum(axis=1).mean()),
        "drift with the lips shut, worst mm in the picture": slip_mm[during(clips.SHUT)].max(),
        "opening with the lips shut, worst mm": opening[during(clips.SHUT)].max(),
        "drift in depth, worst mm": np.abs(depth_mm - depth_mm[shown].mean())[during(clips.SHUT)].max(),
    }


def _true_pose(take: clips.Take, frame: int, row: Row) -> Array:
    return take.head(frame) @ (take.jaw(frame) if row == "lower" else np.eye(4))


def accuracy(out: Path) -> None:
    lens = api.Hints(footage=api.FootageHints(K=clips.K))
    for name, take in clips.TAKES.items():
        folder, reference = prepared(out, name), crown_points(load_person(DATA / "scans" / name))
        true, fitted = (api.read_result(folder / mouth) for mouth in ("true", "mouth"))
        cases = {
            "true, lens": (true, lens),
            "photos, lens": (fitted, lens),
            "photos": (fitted, None),
            "nothing": (None, None),
        }
        figures = []
        for case, (mouth, hints) in cases.items():
            result = api.track(folder / "clip", folder / f"given {case}", mouth=mouth, hints=hints, texture_size=None)
            figures.append(errors(result, reference, take))
        print(f"\n| Person {name}, given | {' | '.join(cases)} |")
        for measure in figures[0]:
            print(f"| {measure} | {' | '.join(f'{each[measure]:.2f}' for each in figures)} |", flush=True)


def speed(out: Path) -> None:
    folder = prepared(out, next(iter(clips.TAKES)))
    for title, (size, zoom, count) in TIMED.items():
        if not (movie := folder / f"{size[1]}.mp4").exists():
            clips.write_movie(folder / "clip", movie, size, zoom, count)
        shutil.rmtree(folder / "timed", ignore_errors=True)
        command = ["-m", "cuspid", "track", movie, "--mouth", folder / "mouth", "-o", folder / "timed"]
        report(title, f"{count} frames", command)


def footage(out: Path) -> None:
    for clip in sorted((DATA / "footage").iterdir()):
        result = api.track(clip, out / clip.stem)
        assert result.track
        print(f"{out / clip.stem / 'overlay.mp4'}: {result.track.summary}")


def run_parts(about: str | None, *parts: Callable[[Path], None]) -> None:
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("parts", nargs="*", default=list(named), help=", ".join(named))
    options = parser.parse_args()
    for name in options.parts:
        named[name](options.out)


if __name__ == "__main__":
    run_parts(__doc__, accuracy, speed, footage)
