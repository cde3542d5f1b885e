"""Single real photos that nothing was trained on: `python -m benchmarks.everyone OUT`.

Prints how many are fitted, how many gaps are found, and the weights and calibration of a view's confidence.
"""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from cuspid.detect.box import crop_labels
from cuspid.detect.matte import UNKNOWN
from cuspid.fit import Fit
from cuspid.geometry.arrays import Array
from cuspid.geometry.mesh import Mesh
from cuspid.media.photo import open_photo
from cuspid.model.mouth import Mouth
from cuspid.model.numbers import TEETH, place_of
from cuspid.model.template import CROWN_QUADS
from cuspid.render.visibility import MouthCaster
from training.detector.datasets import NOTES, held_out_people, read_json

from .accuracy import Line, run_parts
from .measures import DATA
from .outcomes import Outcome, outcome_of

WRONG = Path(__file__).with_name("wrong.json")
"""The photos whose fit was seen to be wrong, and those that truly have a gap. Both are model-labelled."""
RIGHT_SHARE = 0.65
"""A fit to a spoilt copy is right if it gives this share of the tooth pixels the numbers that the clean fit does."""
RIDGE = 0.3


def photos_of(kind: str) -> list[Path]:
    if kind == "gaps":
        people = held_out_people(DATA)
        told = {path.with_suffix(".jpg"): read_json(path) for path in sorted(DATA.glob("photos/train/*.json"))}
        return [
            path for path, each in told.items() if each["person"] in people and "missing-teeth" in each.get("notes", ())
        ]
    if kind in ("smiles", "shut"):
        lips = "teeth" if kind == "smiles" else "shut"
        return [
            DATA / "smiles/val" / name
            for name, note in read_json(DATA / "smiles/val/labels.json").items()
            if note["lips"] == lips
        ]
    return sorted((DATA / kind / "val").rglob("*.jpg"))


def fitted(out: Path, _: bool) -> Iterator[Line]:
    judged = read_json(WRONG)
    for kind in "smiles", "clinic", "sides", "photos", "shut":
        counts = Counter[str](
            dict.fromkeys(("photos", "fitted", "wrong", "doubtful", "wrong, unflagged", "false gaps"), 0)
        )
        for path in photos_of(kind):
            counts["photos"] += 1
            if outcome := outcome_of(path, out):
                name, doubtful = path.relative_to(DATA).as_posix(), outcome.fit.views[0].doubtful
                wrong, false_gap = name in judged["wrong"], bool(outcome.missing) and name not in judged["gaps"]
                counts.update(
                    {
                        "fitted": 1,
                        "wrong": wrong,
                        "doubtful": doubtful,
                        "wrong, unflagged": wrong and not doubtful,
                        "false gaps": false_gap,
                    }
                )
        yield kind, dict(counts)


def gaps(out: Path, _: bool) -> Iterator[Line]:
    """Count the plainly missing front teeth and premolars that are found, and those within one place."""
    notes, counts = read_json(NOTES / "photos.json"), Counter[str]()
    for path in photos_of("gaps"):
        found = outcome.missing if (outcome := outcome_of(path, out)) else set()
        for fdi in (fdi for fdi in notes.get(path.stem, {}).get("missing", ()) if place_of(fdi) <= 5):
            near = any(abs(TEETH.index(fdi) - TEETH.index(other)) <= 1 for other in found)
            counts.update({"missing": 1, "found": fdi in found, "found within one place": near})
    yield "held out", dict(counts)


def confidence(out: Path, _: bool) -> Iterator[Line]:
    """Regress whether a fit is right on its symptoms. Spoilt copies of each photo give enough failures."""
    photos = [path for kind in ("smiles", "clinic", "sides", "photos", "gaps") for path in photos_of(kind)]
    (out.parent / "spoilt").mkdir(exist_ok=True)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as processes:
        samples = [sample for own in processes.map(_samples, range(len(photos)), photos, repeat(out)) for sample in own]
    photo, right, symptoms = map(np.array, zip(*samples, strict=True))
    yield "weights", dict(zip(map(str, range(symptoms.shape[1])), _regression(symptoms, right), strict=True))
    chance = np.zeros(len(right))
    for fold in (photo % 5 == k for k in range(5)):
        chance[fold] = expit(symptoms[fold] @ _regression(symptoms[~fold], right[~fold]))
    for low, high in (0, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1):
        own = (chance > low) & (chance <= high)
        yield (
            f"{low} to {high}, left out",
            {"fits": own.sum(), "confidence": chance[own].mean(), "right": right[own].mean()},
        )


def _samples(i: int, path: Path, out: Path) -> list[tuple[int, bool, Array]]:
    """Return whether the fit is right, and its symptoms, for a photo and for a spoilt copy of it."""
    if not (clean := outcome_of(path, out)):
        return []
    if path.relative_to(DATA).as_posix() in read_json(WRONG)["wrong"]:
        return [(i, False, clean.symptoms)]
    copy, rng = out.parent / "spoilt" / f"{i}.jpg", np.random.default_rng(i)
    Image.fromarray(_spoilt(open_photo(path).pixels(), clean.pixels, rng)).save(copy, quality=80)
    spoilt = outcome_of(copy, out)
    samples = [(i, True, clean.symptoms)]
    return samples + ([(i, _agreement(spoilt.fit, clean) > RIGHT_SHARE, spoilt.symptoms)] if spoilt else [])


def _spoilt(pixels: Array, teeth: Array, rng: Generator) -> Array:
    """Shrink the teeth to between 22 and 70 px across, dim them, and often cover one end of the row."""
    (left, _), (right, _) = teeth.min(axis=0), teeth.max(axis=0)
    spoilt = pixels * rng.uniform(0.25, 1) * rng.uniform(0.8, 1.2, 3)
    if rng.random() < 0.6:
        edge = round(left + (right - left) * rng.uniform(0.3, 0.7))
        spoilt[:, slice(edge) if rng.random() < 0.5 else slice(edge, None)] = rng.uniform(0, 200, 3)
    scale = min(1, np.exp(rng.uniform(np.log(22), np.log(70))) / (right - left))
    small = cv2.resize(spoilt, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small += rng.normal(0, rng.uniform(0, 4), small.shape)
    return cv2.resize(small, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)


def _agreement(fit: Fit, clean: Outcome) -> float:
    """Return the share of the clean photo's tooth pixels that this fit numbers alike, of those that it too detected."""
    matte, camera = fit.mattes[0], fit.views[0].camera
    assert matte and camera
    shown = (
        crop_labels(matte.labels, np.linalg.inv(matte.photo_from_matte), fit.views[0].size, 0)[*clean.pixels.T[::-1]]
        > UNKNOWN
    )
    crowns = MouthCaster(Mouth({fdi: Mesh(points, CROWN_QUADS, np.zeros(0)) for fdi, points in fit.teeth.items()}, {}))
    return float(
        np.sum(shown & (crowns.see(camera, clean.pixels.astype(float))[0] == clean.numbers)) / max(shown.sum(), 1)
    )


def _regression(symptoms: Array, right: Array) -> Array:
    def cost(weights: Array) -> float:
        return RIDGE * weights[1:] @ weights[1:] - log_expit(np.where(right, 1, -1) * (symptoms @ weights)).sum()

    return minimize(cost, np.zeros(symptoms.shape[1])).x


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (fitted, gaps, confidence)}, __doc__)
