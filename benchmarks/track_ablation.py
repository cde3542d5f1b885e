"""What each of the tracker's heuristics gains: `python -m benchmarks.track_ablation OUT [HEURISTIC[+HEURISTIC] ...]`.

Each row tracks the cases with one heuristic switched off. A cell is the rms error of the upper and of the lower front
teeth in the picture, in mm and less its constant offset, and then the number of frames on which teeth were seen.
Rendered cases have a known motion. On real clips the teeth are withheld from the tracker on half of the frames, and
those frames are compared with a track that saw them. OUT keeps the clips, and may be that of `benchmarks.track`.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from cuspid import api, cli
from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import apply
from cuspid.media.footage import open_footage
from cuspid.model.footage import Track
from cuspid.model.mouth import Mouth
from cuspid.model.template import IS_CROWN
from cuspid.runtime.progress import silent
from cuspid.track import follow
from cuspid.track.journal import Journal
from cuspid.track.method import Tracker
from cuspid.track.plate import Plate
from cuspid.track.starts import find_starts
from cuspid.track.state import NO_INFORMATION, StateSigma
from cuspid.track.teeth import MouthMeasurement, shape_of

from . import clips
from .measures import DATA
from .track import prepared

NEVER = StateSigma(np.inf, np.inf, np.inf, np.inf)
OFF: dict[str, dict[str, Any]] = {
    "follow.FILTER": {
        "resting_jaw_mm": (100, 100),
        "keyframe_confidence": 0,
        "relocalise_every": 10**6,
        "drift": StateSigma(),
        "cut_correlation": 0.5,
        "sure_cut_correlation": -1,
    },
    "flow.FLOW": {
        "renew_rotation_deg": np.inf,
        "renew_opening_deg": np.inf,
        "renew_inlier_share": 0,
        "renew_correction": NEVER,
        "velocity_kept": 0,
        "trust_rates": (0, 0),
    },
    "keyframes.KEYFRAMES": {"candidates": 1, "fine_inlier_share": np.inf, "covered_weight": 1},
    "alignment.ALIGNMENT": {"retries": 0, "chin_share": (-2, -1)},
    "unwrap.UNWRAP": {"foreshortening": (0, 1e-6)},
    "motion.MOTION": {
        "chin_slide_factor": 1,
        "median_miss_sigmas": np.inf,
        "relative_error": 0,
        "shape_weight": 0,
    },
    "smooth.SMOOTHER": {"outlier_sigmas": np.inf, "first_outlier_sigmas": 4, "agility": 0},
    "teeth.TEETH": {
        "search": StateSigma(),
        "wide_search_teeth": np.inf,
        "bias": StateSigma(),
        "use_lips": False,
    },
    "mattes.MATTE": {"one_tooth_share": 1, "min_tooth_probability": 0, "min_seam_probability": 0, "blur_gamma": 1},
    "lips.LIPS": {"dark_shares": (0.48,), "lit_share": np.inf, "min_symmetry": 0},
}
"""By module and settings: the value of each field that switches its heuristic off."""
NUDGE = "nudge"
"""This row changes the first guess by a rounding error. Its difference from the shipped row is the noise."""
REAL = {"occluded": range(1, 473), "talk": range(1, 201), "jaw": range(1, 217), "phone": range(1, 161)}
WITHHELD_FRAMES = 16


@dataclass(frozen=True, eq=False)
class Case:
    """The `truth` is the front teeth's pixels (rows, teeth, 2) on the frames that are scored."""

    plate: Plate
    numbers: Sequence[int]
    mouth: Mouth
    truth: dict[int, Array]
    px_per_mm: float
    withheld: frozenset[int] = frozenset()


def front_pixels(mouth: Mouth, K: Array, upper: Array, lower: Array) -> Array:
    def centres(*teeth: int) -> Array:
        return np.array([mouth.teeth[fdi].vertices[IS_CROWN].mean(axis=0) for fdi in teeth])

    return Camera(K).project(np.array([apply(upper, centres(12, 22)), apply(lower, centres(42, 32))]))


def tracked_pixels(mouth: Mouth, track: Track, frame: int) -> Array:
    return front_pixels(mouth, track.K, *track.view(frame).camera.camera_from_row.values())


def rendered_case(out: Path, person: str, kind: str) -> Case:
    """Return a person's clip as it is, with a hand, at thrice the speed with a jolt, or cut to another and back."""
    folder, take = prepared(out, person), clips.TAKES[person]
    true, fitted = (api.read_result(folder / name).mouth for name in ("true", "mouth"))
    hand = cv2.resize(np.random.default_rng(0).integers(90, 230, (12, 14, 1)) * [0.6, 0.75, 1], (190, 150))
    (folder / kind).mkdir(exist_ok=True)
    truth = {}
    for number, time in enumerate(clips.FRAMES[:: 3 if kind == "fast" else 1], 1):
        name, shift = f"clip/plate.{time:04d}.jpg", np.zeros(2)
        pixels = cv2.imread(str(folder / name))
        if kind == "hand" and 20 < time < 46:
            pixels[440:, 3 * time - 60 :][:, :190] = hand[:104]
        if kind == "hand" and 58 < time < 92:
            pixels[130:280, 4 * time - 220 :][:, :190] = hand
        if kind == "fast" and time > 70:
            pixels = np.roll(pixels, shift := np.array([45, -30]), axis=(1, 0))
        if kind == "cut" and 60 < time < 80:
            pixels = cv2.imread(str(prepared(out, "061") / name))[:, ::-1] // 2
        else:
            truth[number] = front_pixels(true, clips.K, take.head(time), take.head(time) @ take.jaw(time)) + shift
        cv2.imwrite(str(folder / kind / f"plate.{number:04d}.jpg"), pixels)
    footage = open_footage(folder / kind)
    return Case(Plate(footage, Camera(clips.K)), list(footage.sources), fitted, truth, clips.PX_PER_MM)


def real_case(out: Path, name: str) -> Case:
    clip, folder = DATA / "footage" / f"{name}.mp4", out / f"reference {name}"
    if not folder.exists():
        api.track(clip, folder, frames=REAL[name], texture_size=None)
    result = api.read_result(folder)
    track = result.track
    withheld = frozenset(frame for frame in track.moments if frame // WITHHELD_FRAMES % 2)
    truth = {n: tracked_pixels(result.mouth, track, n) for n in withheld if track.moments[n].confidence > 0.5}
    px_per_mm = track.K[0, 0] / np.median([moment.upper[2, 3] for moment in track.moments.values()])
    plate = Plate(open_footage(clip), track.camera)
    return Case(plate, list(track.moments), result.mouth, truth, px_per_mm, withheld)


def score(case: Case, nudge: float) -> str:
    shape, measure = shape_of(case.mouth), follow._measure
    shown = [frame for frame in case.numbers if frame not in case.withheld]
    starts = find_starts(case.plate, shown, shape, api.Hints(), None, silent, has_mouth=True)

    def withholding(known: follow.TrackerInputs, frame: int, pixels: Array, expected: Any) -> MouthMeasurement:
        if frame in case.withheld:
            return MouthMeasurement(NO_INFORMATION, expected, 0.0)
        return measure(known, frame, pixels, expected)

    with tempfile.TemporaryDirectory() as work, patch.object(follow, "_measure", withholding):
        known = follow.TrackerInputs(starts.camera, shape, {}, {})
        tracker = Tracker(case.plate, case.numbers, known, Journal(Path(work) / "journal"), silent)
        tracker.cover({frame: state + nudge for frame, state in starts.states(shape).items()}, starts.search)
    track = case.plate.track(starts.camera, tracker.moments({}))
    misses = np.array([tracked_pixels(case.mouth, track, frame) - true for frame, true in case.truth.items()])
    upper, lower = np.sqrt(np.square(misses - np.median(misses, axis=0)).sum(axis=3).mean(axis=(0, 2))) / case.px_per_mm
    return f"{upper:.2f} {lower:.2f} {sum(moment.confidence > 0 for moment in track.moments.values())}"


@contextmanager
def switched_off(heuristics: Sequence[str]) -> Iterator[None]:
    with ExitStack() as patches:
        for place, fields in OFF.items():
            module, name = import_module(f"cuspid.track.{place.split('.')[0]}"), place.split(".")[1]
            changed = replace(getattr(module, name), **{field: fields[field] for field in fields.keys() & heuristics})
            patches.enter_context(patch.object(module, name, changed))
        yield


def main() -> None:
    heuristics = [field for fields in OFF.values() for field in fields]
    rendered = {"plain": "061", "hand": "010", "fast": "048", "cut": "010"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("rows", nargs="*", default=["shipped", NUDGE, *heuristics], help=", ".join(heuristics))
    parser.add_argument("--cases", nargs="+", choices=[*rendered, *REAL], default=[*rendered, *REAL])
    options = parser.parse_args()
    if unknown := {name for row in options.rows for name in row.split("+")} - {"shipped", NUDGE, *heuristics}:
        parser.error(f"no such heuristic: {', '.join(sorted(unknown))}")
    cli.limit_threads()
    out = options.out
    cases = [real_case(out, n) if n in REAL else rendered_case(out, rendered[n], n) for n in options.cases]
    print(f"| Switched off | {' | '.join(options.cases)} |")
    for row in options.rows:
        with switched_off(names := row.split("+")):
            print(f"| {row} | {' | '.join(score(case, 1e-4 * names.count(NUDGE)) for case in cases)} |", flush=True)


if __name__ == "__main__":
    main()
