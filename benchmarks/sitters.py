"""People whose teeth are known, and fits to their photos, kept on disk so that measures can be taken again quickly."""

import pickle
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import trimesh

from cuspid import api
from cuspid.detect import observe
from cuspid.detect.matte import UNKNOWN
from cuspid.detect.observation import Observation
from cuspid.fit import fit_mouth
from cuspid.geometry.arrays import Array, dot
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.transforms import apply
from cuspid.jobs.reconstruct import reconstruction_from_fit
from cuspid.media.photo import open_photo
from cuspid.model import template
from cuspid.model.numbers import row_of
from cuspid.surface.gums import with_gums

from . import scenes
from .measures import DATA, crown_points, fit_from_scan, half_of_scans, score
from .people import load_person

Kept = TypeVar("Kept")
TRIANGLES = triangulate(template.QUADS)


@dataclass(frozen=True, eq=False)
class Known:
    """Points on each of a person's crowns, the folders of their photos by kind, and where to keep what is made."""

    reference: dict[int, Array]
    photos: dict[str, Path]
    cache: Path

    def observations(self, kind: str) -> list[Observation]:
        paths = sorted(self.photos[kind].iterdir())
        return kept(self.cache / f"{kind} seen", lambda: [observe(open_photo(path)) for path in paths])

    def fitted(self, kind: str, only: Collection[str] = ()) -> api.Reconstruction:
        """Return the fit to all photos of a kind, or to `only` those named."""
        chosen = [seen for seen in self.observations(kind) if not only or seen.photo.name in only]
        return kept(self.cache / " ".join([kind, *only]), lambda: _fitted(chosen, api.Hints()))

    def masked(self, teeth: Collection[int]) -> api.Reconstruction:
        """Return a fit to the five views with these teeth masked out. The whole fit says which pixels are theirs."""

        def without(seen: Observation) -> Observation:
            if not (seen.matte and (numbered := self.fitted("five").mattes.get(seen.photo.name))):
                return seen
            labels = np.where(np.isin(numbered.labels, list(teeth)), UNKNOWN, numbered.labels)
            return replace(seen, matte=replace(numbered, labels=labels.astype(np.uint8)))

        hints = api.Hints(missing=frozenset(teeth))
        name = "without " + " ".join(map(str, sorted(teeth)))
        return kept(self.cache / name, lambda: _fitted(list(map(without, self.observations("five"))), hints))

    def laid_on(self, teeth: Mapping[int, Array], row: str, ignored: Collection[int] = ()) -> dict[int, Array]:
        """Return one row's true points in the teeth's frame, aligned by all but the `ignored`."""
        shared = {f: v for f, v in teeth.items() if row_of(f) == row and f in self.reference and f not in ignored}
        matrix = fit_from_scan(shared, self.reference)
        return {fdi: apply(matrix, points) for fdi, points in self.reference.items() if row_of(fdi) == row}


def kept(path: Path, make: Callable[[], Kept]) -> Kept:
    path = path.with_suffix(".pickle")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    found: Kept = pickle.loads(path.read_bytes())
    return found


def scanned(out: Path, tuning: bool) -> Iterator[Known]:
    """Yield half of `data/scans`, rendered as `benchmarks.accuracy` does and in the same place."""
    for folder in half_of_scans(tuning):
        yield _rendered(folder, out.parent / "renders" / folder.name, out.parent / "fits" / folder.name)


def real_mouth(out: Path) -> Known:
    folder = DATA / "mouth"
    return Known(score.read_reference(folder / "scan"), {"five": folder / "photos"}, out.parent / "fits" / "mouth")


def misses_mm(vertices: Array, points: Array) -> tuple[Array, Array]:
    """Return how far each true point is from a tooth, and the tooth's nearest vertex."""
    nearest = score.Surface(trimesh.Trimesh(vertices, TRIANGLES, process=False)).closest(points)[0]
    vertex = (dot(vertices, vertices) - 2 * nearest @ vertices.T).argmin(axis=1)
    return np.linalg.norm(points - nearest, axis=1), vertex


def _rendered(scan: Path, photos: Path, cache: Path) -> Known:
    shoots = {"five": scenes.five_views, "smiles": scenes.three_smiles}
    if not all((photos / name).exists() for name in shoots):
        sitter = scenes.sitter(load_person(scan), int(scan.name))
        for name, shoot in shoots.items():
            shoot(sitter, photos / name)
    reference = kept(cache / "reference", lambda: crown_points(load_person(scan)))
    return Known(reference, {name: photos / name for name in shoots}, cache)


def _fitted(observations: list[Observation], hints: api.Hints) -> api.Reconstruction:
    fit = fit_mouth(observations, api.load_prior(), hints)
    return reconstruction_from_fit(with_gums(fit.teeth), fit, observations, hints)
