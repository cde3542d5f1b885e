"""Measure `cuspid scan`, cusps, landmarks and `cuspid learn`: `python -m benchmarks.scans OUT [--only PART]`.

Every scan is turned at random first. The first half of the people tuned a few settings; the second half did not.
"""

import argparse
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import trimesh
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from cuspid import api
from cuspid.geometry.arrays import Array
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.transforms import apply, rigid
from cuspid.jobs.landmarks import discover_landmarks, write_landmarks
from cuspid.model import template
from cuspid.model.numbers import ROWS
from cuspid.model.prior import INDEX, PER_TOOTH, SHAPE, SIZE, Prior, load_prior
from cuspid.render.caster import join_surfaces
from cuspid.scans.chart import CHART_FROM_MOUTH
from cuspid.scans.crown import Crown
from cuspid.scans.files import labels_beside, open_scan
from cuspid.scans.landmarks import discover_on_teeth
from cuspid.scans.locating import locate, locate_labelled
from cuspid.scans.pipeline import register_scan
from cuspid.scans.registration import GUIDES, register
from cuspid.scans.surface import Patch, Surface, patch_of, weld
from cuspid.solve.gauss_newton import SolverOptions, gauss_newton
from cuspid.solve.gaussian import Gaussian
from cuspid.solve.least_squares import NormalEquations
from training.scans.rows import random_jaws, scanned

from .cusps import FINDERS, marked_cusps, measured

TRIANGLES = triangulate(template.QUADS)
LEARNERS = 24
SYNTHETIC_MOUTHS = 20
UNSEEN_SEED = 2024


def data() -> Path:
    return Path(os.environ["CUSPID_DATA"])


def people() -> list[str]:
    return sorted(folder.name for folder in (data() / "scans").iterdir())


def turn_of(name: str) -> Array:
    rng = np.random.default_rng(crc32(name.encode()))
    return rigid(Rotation.random(random_state=rng).as_rotvec(), rng.normal(0, 50, 3))


def turned(name: str, out: Path) -> Path:
    """Return a randomly turned copy of `person/row`, under a name that does not give away its row."""
    if not (path := out / "turned" / f"{crc32(name.encode()):08x}.ply").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        trimesh.load_mesh(data() / "scans" / f"{name}.ply", process=False).apply_transform(turn_of(name)).export(path)
    return path


def truth(name: str) -> Array:
    return np.array(json.loads((data() / "scans" / f"{name}.json").read_bytes())["labels"])


def rows_of(some: Sequence[str]) -> list[str]:
    return [f"{person}/{row}" for person, row in product(some, ROWS)]


def ious(labels: Array, true: Array) -> dict[int, float]:
    """Return each true tooth's IoU over vertices with the tooth that was given its number."""
    return {n: np.sum((true == n) & (labels == n)) / np.sum((true == n) | (labels == n)) for n in np.unique(true) if n}


def distances_mm(points: Array, vertices: Array) -> Array:
    """Return the distances from points to a template's surface."""
    corners = vertices[TRIANGLES]
    near = cKDTree(corners.mean(axis=1)).query(points, 8)[1].ravel()
    closest = trimesh.triangles.closest_point(corners[near], points.repeat(8, axis=0))
    return np.linalg.norm(closest.reshape(-1, 8, 3) - points[:, None], axis=2).min(axis=1)


def crown_points(surface: Surface, labels: Array) -> dict[int, Array]:
    faces = {fdi: surface.triangles[(labels[surface.triangles] == fdi).all(axis=1)] for fdi in INDEX}
    return {fdi: Surface(surface.vertices, own).spread(300) for fdi, own in faces.items() if len(own) >= 20}


def teeth(out: Path) -> None:
    half = len(people()) // 2
    table = {}
    for name in rows_of(people()):
        result, true = api.scan(turned(name, out), texture_size=None), truth(name)
        (scan,), mesh = result.scans, trimesh.load_mesh(turned(name, out), process=False)
        surface = Surface(apply(np.linalg.inv(scan.scan_from_mouth), mesh.vertices), mesh.faces)
        built = {fdi: result.mouth.teeth[fdi].vertices for fdi in result.seen}
        crowns, iou = crown_points(surface, true), ious(scan.labels, true)
        given = {fdi: np.bincount(scan.labels[true == fdi]).argmax() for fdi in crowns}
        errors = [
            [distances_mm(points, built[n]).mean() if n in built else np.nan for n in (fdi, given[fdi])]
            for fdi, points in crowns.items()
        ]
        extra = set(np.unique(scan.labels)) - {0, *iou}
        table[name] = list(iou.values()), errors, len(extra)
        print(name, f"IoU {np.mean(table[name][0]):.3f}", *extra, file=sys.stderr)
    for title, some in (("First half", people()[:half]), ("Second half", people()[half:]), ("All", people())):
        iou_of, error_of, extras = zip(*(table[name] for name in rows_of(some)), strict=True)
        all_iou, all_mm = np.concatenate(iou_of), np.concatenate(error_of)
        print(
            f"{title}: IoU {all_iou.mean():.3f} over {len(all_iou)} teeth, {np.mean(all_iou > 0.5):.1%} found and"
            f" numbered, {sum(extras)} extra"
        )
        for to, mm in zip(("of that number", "fitted to it"), all_mm.T, strict=True):
            print(
                f"  to the tooth {to}: mean {np.nanmean(mm):.3f} mm, median {np.nanmedian(mm):.3f},"
                f" {np.mean(mm < 0.1):.1%} under 0.1 mm, {np.isnan(mm).sum()} of {len(mm)} not built"
            )


def forms(out: Path) -> None:
    """Measure a few rows in the forms in which other scanners and labs deliver them."""
    table: dict[str, list[float]] = {}
    for name in rows_of(people()[len(people()) // 2 :])[4::7]:
        scan = open_scan(data() / "scans" / f"{name}.ply")
        if (labels := labels_beside(scan)) is None or not (
            location := locate_labelled(scan.surface, labels, load_prior())
        ):
            continue
        surface = scan.surface.moved(CHART_FROM_MOUTH[location.row] @ np.linalg.inv(location.surface_from_mouth))
        for title, (vertices, triangles, true) in _forms(surface, labels).items():
            trimesh.Trimesh(apply(turn_of(name), vertices), triangles, process=False).export(out / "form.ply")
            changed, used = open_scan(out / "form.ply"), np.unique(triangles)
            found = register_scan(changed, load_prior()).labels[changed.index]
            table.setdefault(title, []).extend(ious(found[used], true[used]).values())
    for title, values in table.items():
        print(f"{title}: IoU {np.mean(values):.3f} over {len(values)} teeth")


def _forms(surface: Surface, labels: Array) -> dict[str, tuple[Array, Array, Array]]:
    vertices, triangles, rng = surface.vertices, surface.triangles, np.random.default_rng(0)
    fine = trimesh.Trimesh(vertices, triangles, process=False).subdivide().subdivide()
    rough = fine.vertices + rng.normal(0, 0.015, fine.vertices.shape)
    holes = cKDTree(surface.spread(60)).query(vertices[triangles].mean(axis=1))[0] < 1.3

    # A cast: walls from the scan's edge down to a block.
    edges = trimesh.geometry.faces_to_edges(triangles)
    start, end = edges[trimesh.grouping.group_rows(np.sort(edges), require_count=1)].T
    floor, count = vertices[:, 2].min() - 2, len(vertices)
    walls = np.vstack([triangles, np.c_[end, start, start + count], np.c_[end, start + count, end + count]])
    block = trimesh.creation.cylinder(48, 18, transform=rigid(np.zeros(3), np.array([0, 7, floor - 9])))
    cast = join_surfaces(
        [(np.vstack([vertices, vertices * [1, 1, 0] + [0, 0, floor]]), walls), (block.vertices, block.faces)]
    )
    return {
        "As published": (vertices, triangles, labels),
        "256,000 noisy faces": (rough, fine.faces, labels[surface.tree.query(rough)[1]]),
        "60 holes": (vertices, triangles[~holes], labels),
        "On a plaster base": (*cast[:2], np.pad(labels, (0, len(cast[0]) - count))),
        "One side": (
            vertices,
            triangles[(vertices[triangles, 0] > 0).all(axis=1) & ~np.isin(labels[triangles], (21, 41)).any(axis=1)],
            labels,
        ),
    }


def cusps(out: Path) -> None:
    def synthetic() -> Iterator[tuple[Surface, Array]]:
        rng = np.random.default_rng(UNSEEN_SEED)
        for i in range(SYNTHETIC_MOUTHS):
            for jaw in random_jaws(load_prior(), rng):
                turn, (vertices, triangles, _) = turn_of(f"{i}{jaw.row}"), scanned(jaw, rng)
                tips = np.vstack([tooth.cusps for tooth in jaw.teeth.values()])
                yield Surface(apply(turn, vertices), triangles), apply(turn, tips)

    def real() -> Iterator[tuple[Surface, Array]]:
        for name, points in marked_cusps().items():
            mesh = trimesh.load_mesh(turned(name, out), process=False)
            yield weld(mesh.vertices, mesh.faces)[0], apply(turn_of(name), points)

    for title, scans in (("Synthetic", synthetic()), ("Real, model-labelled", real())):
        for name, (precision, recall) in measured(scans, FINDERS).items():
            print(f"{title}, {name}: mAP {precision:.3f}, mAR {recall:.3f}")


def guides(out: Path) -> None:
    """Measure what each guide adds to the misfit and the IoU, from the usual start and from one that is 2 mm off."""
    prior, choices = load_prior(), [(), *((guide,) for guide in GUIDES), GUIDES]
    table: dict[tuple[int, tuple[str, ...]], list[tuple[float, float]]] = {}
    for name in rows_of(people()[len(people()) // 2 :])[::3]:
        scan, rng = open_scan(turned(name, out)), np.random.default_rng(0)
        if location := locate(scan.surface, prior):
            ways = {fdi: np.exp(1j * rng.uniform(0, 2 * np.pi)) for fdi in location.centres}
            for off_mm, chosen in product((0, 2), choices):
                centres = {
                    fdi: c + off_mm * np.r_[ways[fdi].real, ways[fdi].imag, 0] for fdi, c in location.centres.items()
                }
                found = register(scan.surface, replace(location, centres=centres), prior, guides=chosen)
                iou = ious(found.labels[scan.index], truth(name))
                table.setdefault((off_mm, chosen), []).extend(
                    (mm, iou.get(fdi, 0)) for fdi, mm in found.misfits_mm.items()
                )
    for (off_mm, chosen), values in table.items():
        misfit_mm, mean_iou = np.mean(values, axis=0)
        print(f"Start {off_mm} mm off, {' and '.join(chosen) or 'no guide'}: {misfit_mm:.4f} mm, IoU {mean_iou:.4f}")


def landmarks(out: Path) -> None:
    found = discover_landmarks([data() / "crowns" / "incisors.npy"])
    rows = [register_scan(open_scan(turned(name, out)), load_prior()) for name in rows_of(people()[:8])]
    mouths = [{fdi: crown.vertices for fdi, crown in row.crowns.items()} for row in rows]
    found |= {str(left): discover_on_teeth(mouths, left) for left in (21, 23, 24, 26, 36)}
    write_landmarks(found, out / "landmarks")
    for name, each in found.items():
        at = each.landmarks.vertices
        print(
            f"{name}: {len(at)} landmarks, saliency {each.saliency[at].mean():.2f} and ubiquity"
            f" {each.ubiquity[at].mean():.2f}; all vertices {each.saliency[each.ubiquity > 0].mean():.2f} and"
            f" {each.ubiquity[each.ubiquity > 0].mean():.2f}"
        )


def learning(out: Path) -> None:
    """Each held-out crown is fitted on its own: by pose, by pose and size, and with ten shape modes as well."""
    (folder := out / "learners").mkdir(exist_ok=True)
    for name in rows_of(people()[:LEARNERS]):
        shutil.copy(turned(name, out), folder)
    start = time.process_time()
    learnt = api.learn(folder)
    api.write_prior(learnt.prior, out / "learnt.npz")
    print(
        f"Learnt from {len(learnt.used)} unlabelled scans in {time.process_time() - start:.0f} CPU seconds",
        *learnt.remarks,
        sep="\n",
    )
    priors = {"Learnt": load_prior(out / "learnt.npz"), "Shipped": load_prior()}
    errors: dict[str, list[list[float]]] = {title: [] for title in priors}
    for name in rows_of(people()[LEARNERS:]):
        scan = open_scan(data() / "scans" / f"{name}.ply")
        found = register_scan(scan, load_prior(), labels=labels_beside(scan))
        for fdi, points in crown_points(found.surface, found.labels).items():
            for title, prior in priors.items():
                fits = _fits(prior, found.crowns[fdi], patch_of(found.surface, found.labels == fdi))
                errors[title].append([distances_mm(points, crown.vertices).mean() for crown in fits])
    for title, table in errors.items():
        posed, sized, shaped = np.mean(table, axis=0)
        print(
            f"{title}, {len(table)} teeth: posed {posed:.3f} mm, posed and sized {sized:.3f} mm, ten modes"
            f" {shaped:.3f} mm ({1 - shaped / posed:.0%} and {1 - shaped / sized:.0%} less)"
        )


def _fits(prior: Prior, start: Crown, patch: Patch) -> Iterator[Crown]:
    own = np.zeros(PER_TOOTH)
    own[:SIZE] = start.own[:SIZE] + np.r_[start.prior.centres[start.slot] - prior.centres[start.slot], 0, 0, 0]
    crown = Crown(prior, start.fdi, own)
    precision = np.diag(np.where(np.arange(PER_TOOTH) < SHAPE.start, 0, 1.0))
    for count in (SIZE, SIZE + 1, SHAPE.start + 10):

        def linearise(crown: Crown, _: int, free: int = count) -> NormalEquations:
            equations = NormalEquations.of(
                [crown.surface_residuals(patch, 1.0, True)], PER_TOOTH, crown.slot * PER_TOOTH
            )
            equations.add(Gaussian(np.zeros(PER_TOOTH), precision).linearised(crown.own))
            equations.damp(1.0)
            equations.hold(slice(free, None))
            return equations

        crown = gauss_newton(crown, linearise, SolverOptions(5), Crown.stepped)[0]
        yield crown


PARTS = {part.__name__: part for part in (teeth, forms, cusps, guides, landmarks, learning)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for part in arguments.only or PARTS:
        PARTS[part](arguments.out)
