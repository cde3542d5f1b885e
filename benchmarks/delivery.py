"""Time attaching, joining and exporting, with short and long tracks: `python -m benchmarks.delivery RESULT`."""

import argparse
import runpy
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

ROOT = Path(__file__).parents[1]
FRAMES = (1, 100, 1000)
SUFFIXES = (".glb", ".fbx", ".usdc", ".abc")


def seconds(operator: Callable[..., object], **options: object) -> str:
    start = time.process_time()
    operator(**options)
    bpy.context.view_layer.update()
    return f"{time.process_time() - start:.2f}"


def key_speech(count: int) -> None:
    settings = bpy.context.scene.cuspid.mouth.cuspid_delivery
    for frame in np.linspace(1, count, min(count, 20)).astype(int):
        bpy.context.scene.frame_set(frame)
        settings.jaw_open = 0.2 * np.sin(frame) ** 2
        bpy.ops.cuspid.key_jaw()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path)
    result, cuspid = parser.parse_args().result.absolute(), bpy.ops.cuspid
    extension = runpy.run_path(str(ROOT / "teeth_addon" / "__main__.py"))["enable"]()
    characters = runpy.run_path(str(ROOT / "tests" / "support" / "characters.py"))
    bpy.ops.wm.read_homefile(use_empty=True)
    lines = [f"| Build the scene | {seconds(cuspid.open_result, directory=str(result))} |"]
    with tempfile.TemporaryDirectory() as folder:
        lines.append(f"| STL, both rows | {seconds(cuspid.export, filepath=f'{folder}/mouth.stl')} |")
        for count in FRAMES:
            key_speech(count)
            times = [seconds(cuspid.export, filepath=f"{folder}/mouth{s}", frames=(1, count)) for s in SUFFIXES]
            lines.append(f"| {', '.join(SUFFIXES)}: {count} frames | {', '.join(times)} |")
    lines.append(f"| Add ARKit Shape Keys | {seconds(cuspid.add_shape_keys)} |")
    lines.append(f"| One Mesh per Row | {seconds(cuspid.join_rows)} |")
    character = characters["character_creator"]().name
    lines.append(f"| Attach, with {FRAMES[-1]} frames | {seconds(cuspid.attach, character=character)} |")
    print("| Step | CPU s |", "|---|---|", *lines, sep="\n", file=sys.stderr)
    extension.unregister()


if __name__ == "__main__":
    main()
