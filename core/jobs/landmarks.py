"""Discover landmarks, and maps of saliency and ubiquity, on registered shapes."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import trimesh

from ..errors import InputError
from ..geometry.arrays import Array
from ..model.mouth import check_topology
from ..model.numbers import partner
from ..model.prior import LEFT
from ..result.reading import RECORD, read_result
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent
from ..scans.files import read_mesh
from ..scans.landmarks import DESCRIPTORS, Discovery, discover, discover_on_teeth
from ..scans.surface import star_triangles
from ..storage.archives import undamaged
from ..storage.writer import adopt, check_replaceable, replacing

FEWEST_SHAPES = 3
VERTICES = range(100, 20_001)
MOST_FACES = 2 * VERTICES[-1]
MOST_POINTS = 20_000_000
"""An array may have this many points in all its shapes together."""
FOUND = "discovered.json"


def discover_landmarks(paths: Iterable[Path | str], *, progress: Progress = silent) -> dict[str, Discovery]:
    """Return landmarks by set, from result folders, meshes of one topology, or one .npy of (n, v, 3).

    Results give a set for each kind of tooth that they show, named by the left one's number.
    """
    given = sorted(map(Path, paths), key=Path.absolute)
    if not given:
        raise InputError("no shapes given", "give result folders, meshes, or an .npy")
    if not given[0].is_dir():
        progress(0, "Discovering landmarks")
        shapes, triangles = _array(given) if given[0].suffix.lower() == ".npy" else _meshes(given)
        return {"shapes": discover(*_checked(given[0], shapes, triangles))}
    results = (read_result(path, textures=False) for path in given)
    mouths = list(map(_seen_teeth, results))
    kinds = [k for k in LEFT if sum((k in teeth) + (partner(k) in teeth) for teeth in mouths) >= FEWEST_SHAPES]
    if not kinds:
        raise InputError(f"no kind of tooth is seen {FEWEST_SHAPES} times in these results", "add more", given[0])
    found = {}
    for i, left in enumerate(kinds):
        progress(i / len(kinds), f"Discovering landmarks on {left}")
        found[str(left)] = discover_on_teeth(mouths, left)
    return found


def prepare_landmarks_folder(folder: Path) -> list[str]:
    """Refuse now a folder in which `write_landmarks` is bound to be refused. Return what to tell the user."""
    if (folder / RECORD).exists():
        raise InputError("holds a result, which would be replaced", "choose another output folder", folder)
    maps = [path.name for kind in ("saliency", "ubiquity") for path in folder.glob(f"*-{kind}.ply")]
    notes = adopt(folder, [FOUND, *maps] if maps else [])
    check_replaceable(folder, [FOUND])
    return notes


def write_landmarks(found: Mapping[str, Discovery], folder: Path | str) -> None:
    """Write each set's mean shape once for each map, and all the landmarks as JSON."""
    prepare_landmarks_folder(Path(folder))
    with replacing(Path(folder)) as staging:
        for name, discovery in found.items():
            for title, values in (("saliency", discovery.saliency), ("ubiquity", discovery.ubiquity)):
                levels = np.uint8(255 * values / max(values.max(), 1e-9))
                colours = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS).reshape(-1, 3)[:, ::-1]
                mesh = trimesh.Trimesh(
                    discovery.mean.vertices, discovery.mean.triangles, vertex_colors=colours, process=False
                )
                mesh.vertex_attributes["quality"] = values.astype("f4")
                mesh.export(staging / f"{name}-{title}.ply")
        (staging / FOUND).write_text(json.dumps({name: _listed(each) for name, each in found.items()}, indent=1))


def _seen_teeth(result: Reconstruction) -> dict[int, Array]:
    check_topology(result.mouth)
    return {fdi: vertices for fdi, vertices in result.mouth.tooth_vertices.items() if fdi in result.seen}


def _listed(found: Discovery) -> list[dict[str, object]]:
    return [
        {
            "vertex": int(vertex),
            "coord": found.mean.vertices[vertex].tolist(),
            "saliency": float(found.saliency[vertex]),
            "ubiquity": float(found.ubiquity[vertex]),
            "weights": dict(zip(DESCRIPTORS, weights.tolist(), strict=True)),
        }
        for vertex, weights in zip(found.landmarks.vertices, found.landmarks.weights, strict=True)
    ]


def _array(paths: Sequence[Path]) -> tuple[Array, Array | None]:
    with undamaged(
        paths[0], "give it alone, as one array of (shapes, vertices, 3) numbers", "cannot be read as shapes"
    ):
        (path,) = paths
        stored = np.load(path, mmap_mode="r")
        count, vertices, _ = stored.shape
        if vertices in VERTICES and count * vertices <= MOST_POINTS:
            return np.array(stored, float).reshape(count, vertices, 3), None
    raise InputError(
        f"give shapes of {VERTICES[0]} to {VERTICES[-1]:,} vertices, up to {MOST_POINTS:,} in all", path=path
    )


def _meshes(paths: Sequence[Path]) -> tuple[Array, Array]:
    meshes = [read_mesh(path, MOST_FACES) for path in paths]
    for path, (vertices, triangles) in zip(paths, meshes, strict=True):
        if vertices.shape != meshes[0][0].shape or not np.array_equal(triangles, meshes[0][1]):
            raise InputError(f"has other faces than {paths[0].name}", "register it first, with cuspid scan", path)
    shapes = np.array([vertices for vertices, _ in meshes])
    # An STL repeats each vertex for every facet.
    _, first, index = np.unique(shapes[:2].swapaxes(0, 1), axis=0, return_index=True, return_inverse=True)
    return shapes, first[index.ravel()][meshes[0][1]]


def _checked(path: Path, shapes: Array, triangles: Array | None) -> tuple[Array, Array]:
    """Points that come without faces are taken to close round their middle, as a crown's do."""
    count = shapes.shape[1] if triangles is None else len(np.unique(triangles))
    if len(shapes) < FEWEST_SHAPES or count not in VERTICES:
        raise InputError(
            f"give {FEWEST_SHAPES} or more shapes, of {VERTICES[0]} to {VERTICES[-1]:,} vertices", path=path
        )
    if not np.isfinite(shapes).all() or np.linalg.matrix_rank(shapes[0] - shapes[0].mean(axis=0)) < 3:
        raise InputError("the shapes are flat, or have vertices that are not numbers", "correct them", path)
    return shapes, star_triangles(shapes[0]) if triangles is None else triangles
