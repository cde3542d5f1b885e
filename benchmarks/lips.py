"""The lips against a rendered truth, and their speed: `python -m benchmarks.lips OUT [accuracy] [hidden] [speed]`.

It shares OUT, and so the renders and tracks, with `benchmarks.track`.
"""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from cuspid import api
from cuspid.detect.box import zoom
from cuspid.detect.matte import COVER
from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import Camera, pixel_grid
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.transforms import apply
from cuspid.lips import depth as lip_depth
from cuspid.lips import steady
from cuspid.lips.face_plane import CENTRE_MM
from cuspid.lips.method import FLAT, with_lips
from cuspid.lips.pictures import pictures
from cuspid.lips.surface import surfaces
from cuspid.model.footage import Track
from cuspid.model.mouth import Mouth
from cuspid.render.caster import Caster, join_surfaces
from training.synthetic.flesh import tongue
from training.synthetic.shading import Part

from . import clips
from .measures import DATA
from .people import load_person
from .scenes import COLOURS, Sitter, sitter
from .timing import report
from .track import prepared, run_parts

MEASURED = [*range(9, 61), *range(97, 113)]
"""These frames show stillness, speech, the lips closing, and a smile after a turn."""
WINDOW = (288, 192)
NEAR_MM = 10.0
"""The lips proper are within this of the true opening."""
HIDDEN = range(18, 24)
PROPS = {
    "finger": replace(tongue(np.array([9, -40, -24.0]), np.array([8, 7, 30]), COLOURS), colour=COLOURS.skin, gloss=0.1),
    "tongue out": tongue(np.array([0, -18, -8.0]), np.array([14, 24, 7]), COLOURS),
    "tongue on the teeth": tongue(np.array([0, -19, -1.0]), np.array([13, 6, 6]), COLOURS),
}


@dataclass(frozen=True, eq=False)
class Truth:
    """In a `part` of the plate: the share of each pixel that is `opening`, and the flesh's camera z, or else inf."""

    part: tuple[slice, slice]
    opening: Array
    depth: Array


def truths(person: Sitter, take: clips.Take, frames: Sequence[int], props: Sequence[Part] = ()) -> dict[int, Truth]:
    """The opening has four rays to a pixel in each half of the shutter."""
    rows = [_caster([person.row(row, np.eye(4))]) for row in ("upper", "lower")]

    def cast(time: float, pixels: Array) -> Array:
        rays, head = Camera(clips.K).rays(pixels), take.head(time)
        flesh = _caster([*clips.parts_at(person, take, time)[2:4], *props])
        poses = np.linalg.inv([head, head, head @ take.jaw(time)])
        near, upper, lower = (
            caster.cast(pose[:3, 3], rays @ pose[:3, :3].T).distance
            for caster, pose in zip((flesh, *rows), poses, strict=True)
        )
        return np.where(near < np.minimum(upper, lower), near * rays[..., 2], np.inf)

    found = {}
    for frame in frames:
        middle = Camera(clips.K).project(apply(take.head(frame), CENTRE_MM))
        x, y = corner = np.clip(middle - np.array(WINDOW) * [0.5, 0.4], 0, np.subtract(clips.SIZE, WINDOW)).astype(int)
        fine = corner + apply(zoom(0.5), pixel_grid(2 * WINDOW[0], 2 * WINDOW[1]))
        depths = np.array([cast(frame + lag, fine) for lag in clips.SHUTTER])
        patches = cv2.connectedComponents(np.isinf(depths).any(axis=0).view(np.uint8))[1]
        inside = np.isin(patches, patches[20:-100, WINDOW[0] - 140 : WINDOW[0] + 140])  # Not the backdrop.
        opening = cv2.resize(np.isinf(depths).mean(axis=0) * inside, WINDOW, interpolation=cv2.INTER_AREA)
        found[frame] = Truth(np.s_[y : y + WINDOW[1], x : x + WINDOW[0]], opening, depths.mean(axis=0)[::2, ::2])
    return found


def matte_errors(track: Track, true: Mapping[int, Truth]) -> dict[str, float]:
    """Flicker is how much the error of each lip's height changes from one frame to the next, column by column."""
    ours = np.array([track.lips[frame].opening(track.size)[truth.part] / 255 for frame, truth in true.items()])
    theirs, frames = np.array([truth.opening for truth in true.values()]), np.array(list(true))
    edges_px = np.array([np.hypot(*np.gradient(each)).sum() for each in theirs])
    parted, misses = theirs.sum(axis=(1, 2)) > 50 * clips.PX_PER_MM**2, ours - theirs
    both, either = (merge(ours > 0.5, theirs > 0.5).sum(axis=(1, 2)) for merge in (np.logical_and, np.logical_or))
    upper = theirs.cumsum(axis=1) <= theirs.sum(axis=1, keepdims=True) / 2
    offsets = np.array([(misses * half).sum(axis=1) for half in (upper, ~upper)])
    lasting = np.minimum(theirs[1:].sum(axis=1), theirs[:-1].sum(axis=1)) > 2
    changes = (np.abs(np.diff(offsets, axis=1)).mean(axis=0) * lasting).sum(axis=1) / lasting.sum(axis=1).clip(1)
    following, still = (np.diff(frames) == 1) & parted[1:] & parted[:-1], np.isin(frames[1:], clips.STILL)
    figures = {
        "opening IoU": (both[parted] / either[parted]).mean(),
        "edge error, px": np.abs(misses[parted]).sum() / edges_px[parted].sum(),
        "flicker in speech, px": changes[following & ~still].mean(),
    }
    if still.any():
        figures["flicker while still, px"] = changes[following & still].mean()
        figures["shut lips: left open, mm²"] = misses[~parted].clip(0).sum(axis=(1, 2)).mean() / clips.PX_PER_MM**2
    return figures


def depth_errors(track: Track, mouth: Mouth, take: clips.Take, true: Mapping[int, Truth]) -> Array:
    """Return the mean mm on the lips and on all of the surface, with depths counted from the upper incisors."""
    errors, measured = [], replace(track, moments={frame: track.moments[frame] for frame in true})
    for frame, vertices in surfaces(measured, mouth):
        truth, depth = true[frame], pictures(track, track.lips[frame], vertices)[0]
        ours_mm, theirs_mm = (apply(pose, CENTRE_MM)[2] for pose in (track.moments[frame].upper, take.head(frame)))
        miss = np.abs(depth[truth.part] - ours_mm - (truth.depth - theirs_mm))
        shared = (depth[truth.part] > 0) & np.isfinite(truth.depth)
        near = cv2.distanceTransform((truth.opening < 0.5).view(np.uint8), cv2.DIST_L2, 3) < NEAR_MM * clips.PX_PER_MM
        errors.append([miss[shared & near].mean() if near.any() else np.nan, miss[shared].mean()])
    return np.nanmean(errors, axis=0)


def accuracy(out: Path) -> None:
    for name, take in clips.TAKES.items():
        result = _tracked(out, name)
        assert result.track
        true = truths(sitter(load_person(DATA / "scans" / name), 0), take, MEASURED)
        found = with_lips(result.track, result.mouth)
        with patch.object(lip_depth, "TRUST", 0), patch.object(steady, "FADE", 0):
            plain = with_lips(result.track, result.mouth)
        usual = found.under({frame: replace(lips, relief_mm=FLAT) for frame, lips in found.lips.items()})
        dim = with_lips(replace(result.track, clip=str(_dimmed(out / name))), result.mouth, MEASURED)
        _table(f"Person {name}", {"matte": found, "each frame alone": plain, "dim": dim}, true)
        for case, track in (("relief", found), ("without the network", plain), ("a usual face", usual)):
            on_lips, on_all = depth_errors(track, result.mouth, take, true)
            print(f"| depth, mm: {case} | lips {on_lips:.2f} | all {on_all:.2f} |", flush=True)


def hidden(out: Path) -> None:
    """Measure how much of a prop the matte covers. The track is that of the clip without the prop."""
    name, take = list(clips.TAKES.items())[-1]
    person, result = sitter(load_person(DATA / "scans" / name), 0), _tracked(out, name)
    assert result.track
    track = replace(result.track, moments={frame: result.track.moments[frame] for frame in HIDDEN})
    bare = truths(person, take, HIDDEN)
    for title, prop in PROPS.items():
        if not (folder := out / name / title).exists():
            clips.render_clip(person, take, folder, HIDDEN, [replace(prop, label=COVER)])
        found, true = with_lips(replace(track, clip=str(folder)), result.mouth), truths(person, take, HIDDEN, [prop])
        _table(title, {"matte": found}, true)
        ours = np.array([found.lips[frame].opening(found.size)[true[frame].part] for frame in HIDDEN])
        behind = np.array([bare[frame].opening - true[frame].opening > 0.5 for frame in HIDDEN])
        print(f"| share of it covered | {np.mean(ours[behind] < 128):.2f} |", flush=True)


def speed(out: Path) -> None:
    """Time the whole command, given the track, with the overlay movie."""
    folder, talk = prepared(out, next(iter(clips.TAKES))), DATA / "footage" / "talk.mp4"
    if not (close_up := folder / "2160.mp4").exists():
        clips.write_movie(folder / "clip", close_up, (3840, 2160), 7.0, len(clips.FRAMES))
    for title, clip, count in (("talk, 1080p", talk, 100), ("talk, 1080p", talk, 502), ("4K close-up", close_up, 112)):
        if not (tracked := out / f"{clip.stem}-{count}").exists():
            api.track(clip, tracked, frames=range(1, count + 1), texture_size=None)
        shutil.rmtree(out / "timed", ignore_errors=True)
        report(title, f"{count} frames", ["-m", "cuspid", "lips", clip, "--track", tracked, "-o", out / "timed"])


def _tracked(out: Path, name: str) -> api.Reconstruction:
    """Track with the true mouth and lens, so that the error is the lips' own."""
    folder = prepared(out, name)
    if not (tracked := folder / "given true, lens").exists():
        lens = api.Hints(footage=api.FootageHints(K=clips.K))
        api.track(folder / "clip", tracked, mouth=api.read_result(folder / "true"), hints=lens)
    return api.read_result(tracked)


def _dimmed(folder: Path) -> Path:
    """Return the clip at a quarter of its levels, with as much grain again."""
    (dim := folder / "dim").mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for file in sorted((folder / "clip").iterdir()):
        pixels = cv2.imread(str(file)) / 4 + rng.normal(0, clips.GRAIN, (*clips.SIZE[::-1], 3))
        cv2.imwrite(str(dim / file.name), pixels.clip(0, 255).astype(np.uint8))
    return dim


def _table(title: str, cases: Mapping[str, Track], true: Mapping[int, Truth]) -> None:
    figures = [matte_errors(track, true) for track in cases.values()]
    print(f"\n| {title} | {' | '.join(cases)} |")
    for measure in figures[0]:
        print(f"| {measure} | {' | '.join(f'{each[measure]:.3f}' for each in figures)} |", flush=True)


def _caster(parts: Sequence[Part]) -> Caster:
    vertices, quads, _ = join_surfaces([(part.vertices, part.quads) for part in parts])
    return Caster(vertices, triangulate(quads))


if __name__ == "__main__":
    run_parts(__doc__, accuracy, hidden, speed)
