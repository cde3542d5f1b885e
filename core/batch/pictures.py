"""A few small pictures of whatever a command wrote, by which to judge it on the contact sheet."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from ..design import COMPARISONS
from ..geometry.arrays import Array, dot, unit
from ..geometry.cameras import Camera, intrinsics, look_at, pixel_grid, towards_eye
from ..geometry.mesh import vertex_normals
from ..media.footage import open_footage
from ..media.photo import read_srgb
from ..model.numbers import ROWS, row_of
from ..render.caster import Caster, join_surfaces
from ..result.previews import dentitions_of
from ..result.reading import RECORD, read_result
from ..result.reconstruction import Reconstruction
from ..storage.manifest import OF_RESULT, read_manifest

Item = TypeVar("Item")

PANELS, PANEL_PX, GAP_PX = 3, (360, 270), 4
BACKDROP = (20, 20, 22)
GUM, SEEN, INFERRED, RESTORED = (206, 120, 122), (244, 236, 214), (160, 168, 180), (160, 222, 255)
EYE_MM, SPAN_MM = 250, 74
"""From how far the mouth is drawn, and how much of it fits across."""
LEAST_SHOWN = 0.2
"""A panel shows this share of a frame's shorter side at the least, so that one changed tooth is seen in its mouth."""


def strip(output: Path) -> bytes:
    """Return one JPEG of up to three panels, or no bytes if there is nothing to show."""
    if not (panels := list(islice(_panels(output), PANELS))):
        return b""
    picture = Image.new("RGB", (PANELS * (PANEL_PX[0] + GAP_PX) - GAP_PX, PANEL_PX[1]), BACKDROP)
    for i, panel in enumerate(panels):
        picture.paste(ImageOps.pad(panel.convert("RGB"), PANEL_PX, color=BACKDROP), (i * (PANEL_PX[0] + GAP_PX), 0))
    picture.save(stored := BytesIO(), "JPEG", quality=80)
    return stored.getvalue()


def _panels(output: Path) -> Iterator[Image.Image]:
    """Yield the fit drawn over its pictures, and then the teeth by themselves."""
    names = sorted(read_manifest(output / OF_RESULT))
    result = read_result(output, textures=False) if RECORD in names else None
    count = PANELS - bool(result)
    if movies := [name for name in names if result and name.endswith(".mp4")]:
        footage = open_footage(output / movies[0])
        for _, pixels in footage.frames(_spread(list(footage.sources), count)):
            # A track's movie has its close-up at the right.
            yield ImageOps.fit(Image.fromarray(pixels[:, -len(pixels) :]), PANEL_PX)
    elif layers := [output / name for name in names if name.startswith("layers/")]:
        # The largest layer of each stretch shows the most teeth.
        for stretch in np.array_split(np.array(layers), min(count, len(layers))):
            yield _composite(max(stretch, key=lambda path: path.stat().st_size))
    elif result:
        facing = {view.name: view.camera.frontal for view in result.views if view.camera}
        for name in sorted(facing, key=facing.__getitem__, reverse=True)[:count]:
            if (path := f"{COMPARISONS}/{name}.jpg") in names:
                yield from map(Image.fromarray, np.array_split(np.asarray(Image.open(output / path)), 2, axis=1))
                break
            yield Image.open(output / "overlays" / f"{name}.jpg")
    if result:
        yield from _drawn(result)


def _spread(items: Sequence[Item], count: int) -> list[Item]:
    return [items[i] for i in sorted({(2 * i + 1) * len(items) // (2 * count) for i in range(count)})]


def _composite(layer: Path) -> Image.Image:
    """Return a replacement's frame, cropped round the patch that its layer stores, if it has one."""
    from OpenImageIO import ImageBuf

    patch = ImageBuf(str(layer)).spec()
    picture = Image.fromarray(read_srgb(next((layer.parents[1] / "composites").glob(f"{layer.stem}.*"))))
    if patch.width == 1:
        return picture
    middle = np.array([patch.x + patch.width / 2, patch.y + patch.height / 2])
    half = max(patch.width, 4 / 3 * patch.height, LEAST_SHOWN * min(picture.size)) * np.array([0.6, 0.45])
    return picture.crop((*(middle - half), *(middle + half)))


def _drawn(result: Reconstruction) -> Iterator[Image.Image]:
    """Yield the mouth from the front and each row from the bite, coloured by which teeth were seen."""
    restored = dentitions_of(result)[1].restored
    parts = [(row, gum, GUM) for row, gum in result.mouth.gums.items()] + [
        (row_of(fdi), tooth, RESTORED if fdi in restored else SEEN if fdi in result.seen else INFERRED)
        for fdi, tooth in result.mouth.teeth.items()
    ]
    for rows, pitch in ((ROWS, 0.05), (["upper"], -1.3), (["lower"], 1.3)):
        if shown := [(mesh, colour) for row, mesh, colour in parts if row in rows]:
            vertices, triangles, owner = join_surfaces([(mesh.vertices, mesh.triangles) for mesh, _ in shown])
            normals = np.vstack([vertex_normals(mesh.vertices, mesh.quads) for mesh, _ in shown])
            colours = np.array([colour for _, colour in shown])[owner]
            yield _shaded(vertices, triangles, normals, colours, pitch)


def _shaded(vertices: Array, triangles: Array, normals: Array, colours: Array, pitch: float) -> Image.Image:
    target = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    eye = target + EYE_MM * towards_eye(0.0, pitch)
    K = intrinsics(PANEL_PX[0] * EYE_MM / (SPAN_MM * (1 + 0.25 * abs(pitch))), PANEL_PX)
    rays = Camera(K).rays(pixel_grid(*PANEL_PX)) @ look_at(eye, target)[:3, :3]
    hits = Caster(vertices, triangles).cast(eye, rays)
    light = 0.25 + 0.75 * np.abs(dot(unit(hits.blend(normals[triangles])), rays))
    pixels = np.where(hits.found[..., None], colours[hits.triangle] * light[..., None], BACKDROP)
    return Image.fromarray(pixels.astype(np.uint8))
