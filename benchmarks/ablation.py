"""What each of the fit's heuristics gains: `python -m benchmarks.ablation OUT --tuning`.

Each is switched off in turn, by replacing a module's settings. Prints the change in surface error on the real mouth and
on rendered scans. Renders and detections are kept in OUT for the next run.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.spatial import cKDTree

from cuspid import api
from cuspid.fit import (
    belief,
    breakage,
    contours,
    detail,
    draft,
    initialise,
    matching,
    pipeline,
    shrinkage,
    solver,
    terms,
)
from cuspid.fit.view import Evidence
from cuspid.geometry.arrays import Array, dot
from cuspid.geometry.mesh import vertex_normals
from cuspid.geometry.transforms import apply
from cuspid.model import template
from cuspid.model.numbers import ROWS, TEETH, row_of

from .accuracy import MEAN, PRIOR, Line, run_parts
from .measures import fit_from_scan
from .sitters import Known, real_mouth, scanned

Teeth = Mapping[int, Array]
Change = tuple[Any, str, dict[str, Any]]
"""A module, the name of its settings, and the fields to replace."""

WITHOUT: dict[str, Change] = {
    "whole-tooth weight": (terms, "OUTLINE", {"whole_tooth": np.inf}),
    "back-seam weight": (terms, "OUTLINE", {"back_seam_weight": None}),
    "sliver weight": (terms, "OUTLINE", {"sliver_weight": 1}),
    "one scale per camera": (terms, "CAMERA", {"same_lens_log_scale_sd": np.inf}),
    "one lens per photo size": (terms, "CAMERA", {"same_size_log_focal_sd": np.inf}),
    "cropped axis": (terms, "CAMERA", {"cropped_axis_sd_mm": 0}),
    "level camera": (terms, "CAMERA", {"level_sd_rad": np.inf}),
    "touching neighbours": (terms, "BITE", {"gap_mm": None}),
    "touching bite": (terms, "BITE", {"bite_gap_mm": None}),
    "open-jaw slack": (solver, "SETTINGS", {"open_slack": 0}),
    "heavy-tailed prior": (belief, "SETTINGS", {"usual_departure": np.inf}),
    "shrinkage gradient": (shrinkage, "SETTINGS", {"most_freedom": 0}),
    "lens correction": (shrinkage, "SETTINGS", {"log_lens_correction": 0}),
    "long stride": (pipeline, "SETTINGS", {"approach": replace(pipeline.APPROACH, stride=1)}),
    "matches across teeth": (matching, "SETTINGS", {"misnumbered_mm": (matching.APART,) * 7}),
    "hidden partners": (matching, "SETTINGS", {"hidden_partners": False}),
    "outermost silhouette": (matching, "SETTINGS", {"inner_mm": np.inf}),
    "nearer tooth's edge": (matching, "SETTINGS", {"level_mm": np.inf}),
    "looking past slivers": (contours, "SETTINGS", {"far_mm": contours.SETTINGS.near_mm}),
    "several first guesses": (initialise, "SETTINGS", {"starts": 1}),
    "detail": (detail, "SETTINGS", {"rounds": 0}),
    "rematched detail": (detail, "SETTINGS", {"rounds": 1}),
    "damage in detail": (detail, "SETTINGS", {"damage_mm": np.inf}),
    "limit on growth": (detail, "SETTINGS", {"most_growth_mm": np.inf}),
    "breaks": (breakage, "STUMPS", {"broken_mm": np.inf}),
    "chips": (breakage, "CHIPS", {"broken_mm": np.inf}),
}


@contextmanager
def switched_off(*names: str) -> Iterator[None]:
    with ExitStack() as stack:
        for module, settings, fields in map(WITHOUT.__getitem__, names):
            stack.enter_context(patch.object(module, settings, replace(getattr(module, settings), **fields)))
        yield


def error_mm(teeth: Teeth, reference: Teeth) -> float:
    """Return the mean distance from the scan to the fitted surface: nearly the scoring tool's, and far quicker."""
    errors = []
    for row in ROWS:
        own = {fdi: teeth[fdi] for fdi in reference if fdi in teeth and row_of(fdi) == row}
        matrix = fit_from_scan(own, reference)
        for fdi, vertices in own.items():
            points = apply(matrix, reference[fdi])
            nearest = cKDTree(vertices).query(points)[1]
            misses = dot(points - vertices[nearest], vertex_normals(vertices, template.QUADS)[nearest])
            errors.append(np.abs(misses).mean() / np.cbrt(np.linalg.det(matrix)))
    return float(np.mean(errors))


def refitter(known: Known, kind: str, photos: int | None = None) -> Callable[[], Teeth]:
    """Number the photos once. Return a function that fits the teeth's shapes to them under the present settings."""
    numbered = pipeline.numbered_draft(known.observations(kind)[:photos], PRIOR, api.Hints(), {}, {})[0]

    def traced(evidence: Evidence) -> Evidence:
        return replace(evidence, found=contours.contours_of(evidence.matte))

    def refit() -> Teeth:
        views = [initialise.first_guess(traced(view.evidence), MEAN) for view in numbered.views]
        coarse = draft.make_draft(views, PRIOR, set(TEETH) - set(numbered.shape.present))
        views, shape = pipeline.refine_finely(
            replace(coarse, belief=belief.with_heavy_tails(coarse.belief, coarse.shape))
        )
        shape = detail.with_detail(views, breakage.with_breaks(views, shape, breakage.STUMPS))
        shape = breakage.with_breaks(views, shape, breakage.CHIPS)
        return shape.by_tooth(shape.vertices)

    return refit


def compared(cases: Sequence[tuple[str, Known, Callable[[], Teeth]]], names: Sequence[str]) -> Iterator[Line]:
    """Yield the errors with every heuristic on, and then how much they rise without each, in µm."""

    def errors() -> Array:
        return np.array([error_mm(fit(), known.reference) for _, known, fit in cases])

    def figures(values: Array) -> dict[str, float]:
        by_kind = defaultdict(list)
        for (kind, *_), value in zip(cases, values, strict=True):
            by_kind[kind].append(1000 * value)
        return {kind: round(np.mean(own), 1) for kind, own in by_kind.items()}

    before = errors()
    yield "error with all, µm", figures(before)
    for name in names:
        with switched_off(name):
            rise = errors() - before
        spread = {"mean": rise.mean(), "its standard error": rise.std(ddof=1) / np.sqrt(len(rise)), "worst": rise.max()}
        line = f"without {name}", figures(rise) | {key: round(1000 * mm, 1) for key, mm in spread.items()}
        print(*line, flush=True)
        yield line


def shapes(out: Path, tuning: bool) -> Iterator[Line]:
    """Hold the teeth's numbers, which takes out the largest noise. Scanned people sit for the two sets by turns."""
    sittings = [("real mouth", real_mouth(out), "five")]
    for i, known in enumerate(scanned(out, tuning)):
        sittings.append(("three smiles", known, "smiles") if i % 2 else ("five views", known, "five"))
    return compared([(name, known, refitter(known, kind)) for name, known, kind in sittings], list(WITHOUT))


def one_smile(out: Path, tuning: bool) -> Iterator[Line]:
    """Fit each scanned person's frontal smile alone, where the corrections for shrinkage matter most."""
    return compared([("one smile", k, refitter(k, "smiles", 1)) for k in scanned(out, tuning)], list(WITHOUT))


if __name__ == "__main__":
    run_parts({"shapes": shapes, "one_smile": one_smile}, __doc__)
