"""Cycles close-ups beside the photos: `python -m benchmarks.close_ups RESULT... -o FOLDER`.

Each sheet has the most frontal photo and its render, a macro of the incisors in both, and a look into the open mouth.
"""

import argparse
import runpy
from importlib import import_module
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from cuspid.geometry.transforms import apply
from cuspid.model.template import IS_CROWN

MACRO_MM = 26
INTO_EYE_MM, INTO_OPENING = np.array([25.0, -170, 10]), np.radians(22)


def sheet(addon: str, folder: Path, width: int) -> Image.Image:
    preview, opening = (import_module(f"{addon}.{name}") for name in ("features.export.preview", "scene.opening"))
    result, size = opening.open_result(bpy.context.scene, folder), (width, width * 3 // 4)
    mouth, view = bpy.context.scene.cuspid.mouth, preview.frontal_view(result)
    camera, photo = view.camera, preview.pinhole_photo(result.photos[view.name], view.camera)
    incisors = [tooth.vertices[IS_CROWN] for fdi, tooth in result.mouth.teeth.items() if fdi in (12, 11, 21, 22)]
    middle = apply(camera.camera_from_row["upper"], np.vstack(incisors)).mean(axis=0)
    half = np.array([4, 3]) * round(MACRO_MM / 8 * camera.K[0, 0] / middle[2])
    centre = np.rint(camera.K @ middle / middle[2])[:2].astype(int)
    front, macro = preview._box(result, camera), (*(centre - half).tolist(), *(centre + half).tolist())
    into = preview._camera_at(INTO_EYE_MM, INTO_OPENING)
    with preview._studio(mouth) as scene:
        renders = []
        for each, box in (camera, front), (camera, macro), (into, preview._box(result, into)):
            preview._aim(scene, mouth, each, box, size)
            renders.append(preview._render(scene))
    others = [each for each in result.fitted_views if each is not view] or [view]
    inner = min(others, key=lambda each: each.camera.camera_from_row["lower"][2, 2])
    last = preview.pinhole_photo(result.photos[inner.name], inner.camera).crop(preview._box(result, inner.camera))
    photos = [each.resize(size, Image.LANCZOS) for each in (photo.crop(front), photo.crop(macro), last)]
    return Image.fromarray(np.vstack([np.hstack(photos), np.hstack(renders)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--width", type=int, default=800, help="of one panel, in pixels")
    options = parser.parse_args()
    extension = runpy.run_path(str(Path(__file__).parents[1] / "teeth_addon" / "__main__.py"))["enable"]()
    options.output.mkdir(exist_ok=True)
    for folder in options.results:
        bpy.ops.wm.read_homefile(use_empty=True)
        sheet(f"{extension.__name__}.teeth_addon", folder, options.width).save(options.output / f"{folder.name}.png")
    extension.unregister()


if __name__ == "__main__":
    main()
