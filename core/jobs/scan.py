"""Reconstruct a person's teeth and gums from a dental scan of one row, or of each."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..fit.constraints.collisions import resolve_collisions
from ..fit.posterior.confidence import confidence_of, tooth_errors_mm, uncertainty_under
from ..geometry.arrays import smoothstep
from ..geometry.transforms import apply
from ..model.hints import Hints
from ..model.numbers import ROWS, TEETH, WISDOM_TEETH, Row, in_order, row_of
from ..model.prior import Prior, load_prior
from ..model.scan import Scan
from ..model.uncertainty import Uncertainty
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part, silent
from ..scans.bite import Assembly, assemble_mouth
from ..scans.files import ScanFile, open_scan
from ..scans.limits import check_mesh_file
from ..scans.pipeline import register_scan
from ..scans.registration import Registration
from ..scans.surface import weld
from ..surface.gums import with_gums
from . import TEXTURE_SIZE
from .bake import bake_textures

SCANNER_MM = 0.03
"""A scanner's own error."""
HIDDEN_MM = 0.3
"""The error of a scanned tooth where the scan does not reach."""


def scan(
    paths: Iterable[Path | str] | Path | str,
    *,
    row: Row | None = None,
    missing: Iterable[int] = (),
    prior: Prior | None = None,
    texture_size: int | None = TEXTURE_SIZE,
    progress: Progress = silent,
) -> Reconstruction:
    """Fit the templates to an STL, PLY or OBJ of one row, or to one of each. `row` says which the first is.

    Teeth that are known to be `missing` settle the numbering where a gap has closed, and are not inferred either.
    A row that has no scan is inferred from the other. The textures are Cuspid's own enamel and gum.
    """
    paths = [Path(paths)] if isinstance(paths, Path | str) else list(map(Path, paths))
    if len(paths) not in (1, 2):
        raise InputError(f"{len(paths)} scans given", "give one row, or one file for each of the two")
    if row not in (None, *ROWS):
        raise InputError(f"{row} is not a row", "say upper or lower")
    missing = Hints(missing=frozenset(missing)).missing
    progress(0, "Reading scans")
    for path in paths:
        check_mesh_file(path)
    opened, statistics = list(map(open_scan, paths)), prior or load_prior()
    files: dict[Row, ScanFile] = {}
    rows: dict[Row, Registration] = {}
    for i, file in enumerate(opened):
        progress(0.1 + 0.55 * i / len(opened), f"Fitting teeth to {file.path.name}")
        found = register_scan(file, statistics, row and ROWS[(ROWS.index(row) + i) % 2], missing)
        if found.row in rows:
            raise InputError(
                f"shows the {found.row} row, as {paths[0].name} does",
                "give one of each, or name the first one's row",
                file.path,
            )
        files[found.row], rows[found.row] = file, found

    progress(0.65, "Closing the bite")
    placed = {row: files[row].file_from_surface @ rows[row].surface_from_mouth for row in rows}
    upper_from_lower = np.linalg.inv(placed["upper"]) @ placed["lower"] if len(rows) == 2 else None
    if upper_from_lower is not None and not np.isclose(np.linalg.det(upper_from_lower), 1):
        upper_from_lower = None
    whole = assemble_mouth(rows, statistics, upper_from_lower, missing)
    teeth = whole.shape.by_tooth(whole.shape.vertices)
    wisdom_teeth = {
        fdi: apply(whole.mouth_from_row[own], found.crowns[fdi].vertices)
        for own, found in rows.items()
        for fdi in (WISDOM_TEETH & found.crowns.keys()) - missing
    }
    teeth = in_order(teeth | wisdom_teeth)
    whole = replace(whole, seen=whole.seen.union(wisdom_teeth))
    # Row by row, as an inferred row must not dent a scanned one, nor a bite that was scanned be changed.
    for own in ROWS:
        teeth |= resolve_collisions({fdi: vertices for fdi, vertices in teeth.items() if row_of(fdi) == own})
    uncertainty = _uncertainty(whole, rows)
    errors_mm = tooth_errors_mm(uncertainty)
    result = Reconstruction(
        mouth=with_gums(teeth),
        views=[],
        photos={},
        mattes={},
        seen=whole.seen,
        uncertainty_mm=errors_mm,
        confidence={fdi: confidence_of(error_mm) for fdi, error_mm in errors_mm.items()},
        bite_inferred=whole.bite_inferred,
        size_from="scan",
        rig_from_mouth=None,
        coefficients=whole.shape.coefficients,
        hints=Hints(missing=frozenset(TEETH) - teeth.keys()),
        uncertainty=uncertainty,
        prior=prior,
        scans=tuple(_record(files[row], rows[row]).moved(whole.mouth_from_row[row]) for row in rows),
    )
    return bake_textures(result, size=texture_size, progress=part(progress, 0.75, 1)) if texture_size else result


def _uncertainty(whole: Assembly, rows: Mapping[Row, Registration]) -> Uncertainty:
    """Return the measured error on scanned teeth, growing away from the scan, and the prior's on the others."""
    vertex_mm = (
        dict(uncertainty_under(whole.covariance, whole.shape).vertex_mm)
        if set(whole.shape.present) - whole.seen
        else {}
    )
    for fdi in whole.seen:
        found = rows[row_of(fdi)]
        hidden = smoothstep(found.hidden_mm(fdi), 0.7, 3)
        vertex_mm[fdi] = np.hypot(np.hypot(found.errors_mm[fdi], SCANNER_MM), HIDDEN_MM * hidden)
    return Uncertainty(vertex_mm)


def _record(file: ScanFile, found: Registration) -> Scan:
    surface = found.surface
    teeth = found.labels[surface.tree.query(found.cusps)[1]]
    whole = weld(file.unwelded.vertices, file.unwelded.triangles, thin=False)[0]
    if not np.array_equal(surface.triangles, file.surface.triangles):
        whole = whole.inside_out()
    return Scan(
        row=found.row,
        name=file.path.stem,
        scan_from_mouth=file.file_from_surface @ found.surface_from_mouth,
        error_mm=found.error_mm,
        worst_mm=round(found.worst_mm, 4),
        labels=found.labels[file.index],
        vertices=surface.vertices,
        triangles=surface.triangles.astype(np.int32),
        vertex_labels=found.labels,
        cusps=found.cusps[teeth > 0],
        cusp_scores=found.cusp_scores[teeth > 0],
        cusp_teeth=teeth[teeth > 0],
        whole=(apply(np.linalg.inv(found.surface_from_mouth), whole.vertices), whole.triangles.astype(np.int32)),
    )
