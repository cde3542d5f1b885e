"""How well a bake predicts a photo that it was not given: `python -m benchmarks.colouring PHOTOS [--against COMMAND]`.

Each photo in turn is left out of the bake. The base colour is drawn through that photo's camera, under one light for
teeth and gums that is fitted to it. The error is the mean CIE76 distance, where the fit and the matte agree.
An earlier release's COMMAND makes the fit, so that both releases bake onto the same meshes.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cuspid import api
from cuspid.detect.matte import COVER, GUM
from cuspid.geometry.arrays import Array, unit
from cuspid.geometry.cameras import pixel_grid
from cuspid.geometry.mesh import triangulate, vertex_normals
from cuspid.geometry.transforms import apply
from cuspid.media.colour import to_linear, to_srgb
from cuspid.model.numbers import row_of
from cuspid.render.caster import Caster, join_surfaces
from cuspid.render.labels import label_edges
from cuspid.render.visibility import rows_shown
from cuspid.surface.texels import nearest_in, to_pixels
from cuspid.surface.textures import Textures

from .colours import colour_error

WIDTH = 720


@dataclass(frozen=True, eq=False)
class Comparison:
    """A small copy of a photo, and the mesh's `uv`, `normal` and `point` at the pixels that are `shown`.

    `occlusion` says how deep each lies in hollows of three sizes, and how near to the lips.
    """

    photo: Array
    shown: Array
    is_gum: Array
    uv: Array
    normal: Array
    point: Array
    occlusion: Array

    def albedo(self, textures: Textures) -> Array:
        def looked_up(atlas: Array) -> Array:
            at = np.zeros((*self.shown.shape, 2), np.float32)
            at[self.shown] = to_pixels(self.uv, 1024)
            small = cv2.resize(atlas, (1024, 1024), interpolation=cv2.INTER_AREA)
            return to_linear(cv2.remap(small, at, None, cv2.INTER_LINEAR)[self.shown])

        return np.where(self.is_gum[:, None], looked_up(textures.gums.colour), looked_up(textures.teeth.colour))

    def render(self, textures: Textures) -> Array:
        """Light the albedo by its occlusion and second-order harmonics of its normal and place, in each channel."""
        albedo, terms = self.albedo(textures), [np.ones(len(self.uv)), *self.occlusion.T]
        for x, y, z in (self.normal.T, (self.point - self.point.mean(axis=0)).T / 20):
            terms += [x, y, z, x * y, x * z, y * z, x * x, y * y, z * z]
        design = np.transpose(terms)
        wanted = np.log(to_linear(self.photo[self.shown]) + 0.01) - np.log(albedo + 0.01)
        picture = self.photo // 4
        picture[self.shown] = to_srgb(albedo * np.exp(design @ np.linalg.lstsq(design, wanted, rcond=1e-6)[0]))
        return picture

    def errors(self, textures: Textures) -> Array:
        """Return the mean error on teeth and on gums."""
        distance = colour_error(self.render(textures), self.photo)[self.shown]
        return np.array([distance[~self.is_gum].mean(), distance[self.is_gum].mean()])


def comparison_of(result: api.Reconstruction, name: str) -> Comparison:
    view, matte = next(view for view in result.views if view.name == name), result.mattes[name]
    scale = view.size[0] / WIDTH
    size = WIDTH, round(view.size[1] / scale)
    pixels = (pixel_grid(*size) + 0.5) * scale - 0.5
    parts = [(fdi, row_of(fdi), mesh) for fdi, mesh in result.mouth.teeth.items()]
    parts += [(GUM, row, mesh) for row, mesh in result.mouth.gums.items()]
    parts = [part for part in parts if part[1] in rows_shown(matte)]
    posed = [(apply(view.camera.camera_from_row[row], mesh.vertices), mesh.quads) for _, row, mesh in parts]
    vertices, quads, owner = join_surfaces(posed)
    triangles, labels = triangulate(quads), np.array([label for label, _, _ in parts], np.uint8)[owner]
    hits = Caster(vertices, triangles).cast(np.zeros(3), view.camera.rays(pixels))
    label = np.where(hits.found, triangulate(labels[:, None].repeat(4, axis=1))[hits.triangle, 0], 0)
    in_matte = apply(np.linalg.inv(matte.photo_from_matte), pixels).astype(np.float32)
    drawn = cv2.remap(matte.labels, in_matte, None, cv2.INTER_NEAREST)
    shown = hits.found & (label == drawn) & ~label_edges(drawn)
    point = hits.blend(vertices[triangles])
    depth, px_per_mm = point[..., 2].take(nearest_in(hits.found)), view.camera.K[0, 0] / scale / point[shown, 2].mean()
    occlusion = [np.tanh((depth - cv2.blur(depth, (int(2 * mm * px_per_mm) | 1,) * 2)) / mm) for mm in (0.8, 2, 5)]
    from_lips_mm = cv2.distanceTransform((drawn != COVER).view(np.uint8), cv2.DIST_L2, 3) / px_per_mm
    return Comparison(
        cv2.resize(result.photos[name].pixels(), size, interpolation=cv2.INTER_AREA),
        shown,
        label[shown] == GUM,
        hits.blend(triangulate(np.vstack([mesh.uv for _, _, mesh in parts])))[shown],
        unit(hits.blend(vertex_normals(vertices, quads)[triangles])[shown]),
        point[shown],
        np.dstack([*occlusion, np.exp(-np.minimum(from_lips_mm, 50) / 2)])[shown],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--against", help="an earlier release's command")
    options = parser.parse_args()
    commands = {"earlier": [options.against]} if options.against else {}
    commands["this"] = [sys.executable, "-m", "cuspid"]
    with tempfile.TemporaryDirectory() as folder:

        def run(command: list[str], *arguments: str | Path) -> api.Reconstruction:
            subprocess.run([*command, *arguments, "-o", Path(folder, arguments[0])], check=True, capture_output=True)
            return api.read_result(Path(folder, arguments[0]))

        fitted = run(next(iter(commands.values())), "fit", options.photos)
        comparisons = {view.name: comparison_of(fitted, view.name) for view in fitted.fitted_views}
        print("Teeth and gums with the photo left out, then with it in the bake")
        for release, command in commands.items():
            whole, rows = run(command, "bake", Path(folder, "fit")).textures, []
            for name, comparison in comparisons.items():
                others = (f"--view={other}" for other in comparisons if other != name)
                without = run(command, "bake", Path(folder, "fit"), *others).textures
                rows.append(np.r_[comparison.errors(without), comparison.errors(whole)])
                print(release, name, rows[-1].round(2))
            print(release, "mean", np.mean(rows, axis=0).round(2))


if __name__ == "__main__":
    main()
