"""Attach results to the two real heads, and measure where they land: `python -m benchmarks.heads RESULT...`."""

import argparse
import json
import runpy
import sys
import time
from pathlib import Path

import bpy
import numpy as np

from cuspid.geometry.arrays import Array
from tests.support.characters import tooth, world

from .measures import DATA

ROOT = Path(__file__).parents[1]
EDGE_M = 0.0005
"""An incisor's edge is what lies within this of its lowest point."""


def avatar(folder: Path) -> tuple[bpy.types.Object, list[Array]]:
    """Return the character, and points on its upper incisors. Those are a strip, which is lowest on the midline."""
    bpy.ops.import_scene.gltf(filepath=str(folder / "avatar.glb"))
    points = world(bpy.data.objects["Wolf3D_Teeth"])
    return bpy.data.objects["Armature"], [points[points[:, 1] < points[:, 1].min() + 0.0015]]


def ict(folder: Path) -> tuple[bpy.types.Object, list[Array]]:
    bpy.ops.wm.obj_import(filepath=str(folder / "generic_neutral_mesh.obj"), use_split_objects=False)
    head = bpy.context.selected_objects[0]
    head.scale = 0.01, 0.01, 0.01
    basis = np.array([point.co for point in head.shape_key_add(name="Basis").data])
    with np.load(folder / "shapes.npz") as shapes:
        for name, offsets in shapes.items():
            key = head.shape_key_add(name=name, from_mix=False)
            key.value = 0
            key.data.foreach_set("co", (basis + offsets).ravel())
    teeth = json.loads((folder / "parts.json").read_text())["teeth"]
    spans = (span for name, span in teeth.items() if name.replace(" ", "").startswith("Centralincisorupper"))
    return head, [world(head)[first : last + 1] for first, last in spans]


def edge_of(incisors: list[Array]) -> Array:
    return np.mean([each[each[:, 2] < each[:, 2].min() + EDGE_M].mean(axis=0) for each in incisors], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    results = parser.parse_args().results
    extension = runpy.run_path(str(ROOT / "teeth_addon" / "__main__.py"))["enable"]()
    lines = []
    for load in (avatar, ict):
        for result in results:
            bpy.ops.wm.read_homefile(use_empty=True)
            character, incisors = load(DATA / "head")
            bpy.ops.cuspid.open_result(directory=str(result.absolute()))
            start = time.process_time()
            bpy.ops.cuspid.attach(character=character.name)
            seconds, state = time.process_time() - start, bpy.context.scene.cuspid.mouth.cuspid_delivery.attached
            off_mm = 1000 * np.linalg.norm(edge_of([world(tooth(fdi)) for fdi in (11, 21)]) - edge_of(incisors))
            cuts = "; ".join(f"{cut.name}: {cut.teeth}" for cut in state.cuts) or "none"
            lines.append(
                f"| {load.__name__} | {result.name} | {off_mm:.2f} | {state.scale:.0%} | {cuts} | {seconds:.1f} |"
            )
    heading = "| Head | Mouth | From the old incisors, mm | Size | Cuts | CPU s |"
    print(heading, "|---|---|---|---|---|---|", *lines, sep="\n", file=sys.stderr)
    extension.unregister()


if __name__ == "__main__":
    main()
