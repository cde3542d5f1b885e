"""Restorations against the teeth removed, and uncertainty against real errors: `python -m benchmarks.restore OUT`.

Prints Markdown tables and leaves them in OUT. Fits are kept in OUT/fits: delete that after changing the fit.
"""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import trimesh
from scipy.optimize import minimize
from scipy.stats import norm, spearmanr

from cuspid import api
from cuspid.fit.posterior import surface_error
from cuspid.fit.posterior.confidence import tooth_errors_mm, uncertainty
from cuspid.fit.solver import FINE
from cuspid.geometry.arrays import Array
from cuspid.geometry.transforms import apply
from cuspid.jobs.posterior import draft_of
from cuspid.jobs.restore import propose
from cuspid.model.numbers import ROWS, TEETH, partner, row_of
from cuspid.model.template import IS_CROWN
from cuspid.model.uncertainty import PHOTOS

from .accuracy import MEAN_TEETH, Line, run_parts, teeth_of
from .measures import DATA
from .sitters import Known, kept, misses_mm, real_mouth, scanned

INTERVAL = norm.ppf(0.95) * np.sqrt(np.pi / 2)
"""The half-width of a 90% interval, in expected errors."""
REMOVALS = {
    "one front tooth": [(1,), (2,), (3,)],
    "two neighbours": [(1, 2), (2, 3)],
    "four on one side": [(1, 2, 3, 4)],
    "four incisors": [(1, 2, -1, -2)],
}
"""Teeth are given by place, which is below 0 on the other side. People take turns, in both rows at once."""
SAMPLED_PEOPLE, ADVISED_PEOPLE = 1, 6


def removed(places: list[tuple[int, ...]], turn: int) -> list[int]:
    first = (10, 30) if turn // len(places) % 2 else (20, 40)
    return [q + place if place > 0 else partner(q - place) for q in first for place in places[turn % len(places)]]


def experiment(out: Path, tuning: bool) -> Iterator[Line]:
    """Mask teeth out of five views before the fit, and restore them. Each row is aligned by its other teeth alone."""
    mouth, people = real_mouth(out), list(scanned(out, tuning))
    for name, places in REMOVALS.items():
        turns = {frozenset(removed(places, turn)): turn for turn in range(2 * len(places))}.values()
        for who, trials in (
            ("mouth", [(mouth, turn) for turn in turns]),
            ("scans", zip(people, range(99), strict=False)),
        ):
            teeth = [figures for known, turn in trials for figures in _restored(known, removed(places, turn))]
            keys = dict.fromkeys(key for figures in teeth for key in figures)
            means = {key: float(np.mean([figures[key] for figures in teeth if key in figures])) for key in keys}
            yield f"{who}, {name}", {"teeth": len(teeth), **means}


def _restored(known: Known, chosen: list[int]) -> Iterator[dict[str, float]]:
    chosen = [fdi for fdi in chosen if fdi in known.reference]
    result, whole = known.masked(chosen), teeth_of(known.fitted("five"))
    start = time.process_time()
    try:
        restored = api.restore(result, chosen, alternatives=0, texture_size=None)
    except api.InputError:
        yield from [{"refused": 1}] * len(chosen)
        return
    seconds, others, midlines = time.process_time() - start, teeth_of(result), propose(result, chosen).site.midlines
    for row in ROWS:
        truth, seen = known.laid_on(others, row), known.laid_on(whole, row)
        crowns = (np.vstack([each[f][IS_CROWN] for f in others if row_of(f) == row]) for each in (MEAN_TEETH, others))
        from_mean = trimesh.registration.procrustes(*crowns, reflection=False)[0]
        for fdi in truth.keys() & chosen:
            new = restored.mouth.teeth[fdi].vertices
            misses, vertex = misses_mm(new, truth[fdi])
            rivals = {"mean tooth": (apply(from_mean, MEAN_TEETH[fdi]), truth[fdi])}
            if partner(fdi) in result.seen & others.keys():
                rivals["mirrored tooth"] = midlines[fdi].mirrored(others[partner(fdi)]), truth[fdi]
            if fdi in whole:
                rivals["fitted unmasked"] = whole[fdi], seen[fdi]
            rivals["shape alone"] = new, _posed(new, truth[fdi])
            yield {
                "restored": misses.mean(),
                **{name: misses_mm(*pair)[0].mean() for name, pair in rivals.items()},
                "expected": restored.uncertainty_mm[fdi],
                "in 90%": np.mean(misses < INTERVAL * restored.heat_mm(fdi)[vertex]),
                "refused": 0,
                "CPU s": seconds,
            }


def _posed(vertices: Array, points: Array) -> Array:
    """Return the true points, rotated and shifted onto one tooth."""
    return trimesh.registration.icp(points, vertices, max_iterations=15, reflection=False, scale=False)[1]


def intervals(out: Path, tuning: bool) -> Iterator[Line]:
    """Compare real errors with expected ones, and find the constants of `surface_error` that match them best."""
    cases = {"five views": ("five", ()), "three smiles": ("smiles", ()), "one smile": ("smiles", ("front",))}
    teeth = defaultdict(list)
    for known in scanned(out, tuning):
        for case, (kind, only) in cases.items():
            result = known.fitted(kind, only)
            draft = draft_of(result)
            heat = uncertainty(draft.views, draft.shape, draft.belief, FINE).vertex_mm
            for fdi, (misses, vertex) in kept(known.cache / f"{case} misses", _measurer(known, result)).items():
                teeth[case].append(pair := (misses, heat[fdi][vertex]))
                teeth[f"{case}, {'seen' if fdi in result.seen else 'unseen'}"].append(pair)
    for name in sorted(teeth):
        misses, expected = np.moveaxis(teeth[name], 1, 0)
        yield (
            name,
            {
                "teeth": len(misses),
                "error mm": misses.mean(),
                "expected mm": expected.mean(),
                "in 90%": np.mean(misses < INTERVAL * expected),
                "rank correlation": spearmanr(misses.mean(axis=1), expected.mean(axis=1)).statistic,
            },
        )
    if tuning:
        yield "best constants", _calibrated([np.moveaxis(teeth[case], 1, 0) for case in cases])


def _measurer(known: Known, result: api.Reconstruction) -> Callable[[], dict[int, tuple[Array, Array]]]:
    teeth = teeth_of(result)
    rows = (known.laid_on(teeth, row) for row in ROWS)
    return lambda: {fdi: misses_mm(teeth[fdi], points) for row in rows for fdi, points in row.items() if fdi in teeth}


def _calibrated(cases: list[Array]) -> dict[str, float]:
    """Return the constants under which each case's intervals hold 90%, in its surer half and in its less sure half."""
    halves = []
    for misses, expected in (case.reshape(2, -1)[:, ::7] for case in cases):
        variances = (np.pi / 2 * expected**2 - surface_error.UNMODELLED_MM**2) / surface_error.WIDENING**2
        halves += [(misses[half], variances[half]) for half in np.array_split(np.argsort(variances), 2)]

    def cost(constants: Array) -> float:
        widening, unmodelled_mm = constants**2
        held = [np.mean(m < norm.ppf(0.95) * np.sqrt(widening * v + unmodelled_mm)) for m, v in halves]
        return float(np.sum((np.array(held) - 0.9) ** 2))

    best = np.abs(minimize(cost, [1.1, 0.15], method="Nelder-Mead").x)
    return {"WIDENING": best[0], "UNMODELLED_MM": best[1]}


def sampler(out: Path, tuning: bool) -> Iterator[Line]:
    """Measure whether the chains mix, and whether their errors confirm the Gauss-Newton Gaussian's."""
    people = [known for known, _ in zip(scanned(out, tuning), range(SAMPLED_PEOPLE), strict=False)]
    fits = [("mouth", real_mouth(out).fitted("five")), *(("a scan, five views", k.fitted("five")) for k in people)]
    for name, result in (*fits, ("a scan, three smiles", people[0].fitted("smiles"))):
        draft, start = draft_of(result), time.process_time()
        sampled = api.sample_posterior(result)
        seconds, mixing = time.process_time() - start, sampled.uncertainty.mixing
        assert mixing
        figures = {"sweeps": mixing.draws, "acceptance": np.mean(mixing.acceptance), "R-hat": mixing.r_hat}
        figures |= {"ESS": mixing.ess, "CPU s": seconds}
        if mixing.mixed:
            gaussian = tooth_errors_mm(uncertainty(draft.views, draft.shape, draft.belief, FINE))
            ratios = [sampled.uncertainty_mm[fdi] / mm for fdi, mm in gaussian.items()]
            figures |= {"sampled / Gaussian": np.mean(ratios), "least": min(ratios), "most": max(ratios)}
        yield name, figures


def advice(out: Path, tuning: bool) -> Iterator[Line]:
    """Compare the foreseen and the real share of error that each photo removes, after the front and one side."""
    shares, chosen = defaultdict(list), []
    for known, _ in zip(scanned(out, tuning), range(ADVISED_PEOPLE), strict=False):
        first = known.fitted("five", ("front", "left"))
        draft = draft_of(first)
        foreseen = uncertainty(draft.views, draft.shape, draft.belief, FINE).next_photos
        before = _error_mm(known, first)
        others = [name for name in PHOTOS if name not in ("front", "left")]
        gains = {name: 1 - _error_mm(known, known.fitted("five", ("front", "left", name))) / before for name in others}
        for name, gain in gains.items():
            shares[name].append((foreseen[name], gain))
        chosen.append((foreseen[best := max(gains, key=foreseen.__getitem__)], gains[best]))
    for name, pairs in (*shares.items(), ("the one advised", chosen)):
        yield name, dict(zip(("foreseen", "measured"), np.mean(pairs, axis=0), strict=True))


def _error_mm(known: Known, result: api.Reconstruction) -> float:
    return float(np.mean([misses.mean() for misses, _ in _measurer(known, result)().values()]))


def previews(out: Path, _: bool) -> Iterator[Line]:
    """Restore each photo with missing teeth, to look at: the front teeth that the fit finds missing, and those
    that `restore.json` lists as broken (model-labelled)."""
    seconds, refused = [], 0
    for name, broken in json.loads(Path(__file__).with_suffix(".json").read_text()).items():
        try:
            result = api.reconstruct(list(DATA.glob(f"photos/*/{name}.jpg")), texture_size=None)
            start = time.process_time()
            chosen = {*broken, *(fdi for fdi in TEETH if fdi not in result.mouth.teeth and fdi % 10 <= 3)}
            api.write_result(api.restore(result, chosen, alternatives=0), out / name)
            seconds.append(time.process_time() - start)
        except api.InputError as error:
            print(f"{name}: {error}")
            refused += 1
    yield "missing-teeth photos", {"restored": len(seconds), "refused": refused, "CPU s": float(np.mean(seconds))}


PARTS = {part.__name__: part for part in (experiment, intervals, sampler, advice, previews)}


if __name__ == "__main__":
    run_parts(PARTS, __doc__)
