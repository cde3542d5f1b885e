"""Times what an artist waits for in the add-on, on a result of photos: python -m benchmarks.workbench RESULT"""

import gc
import importlib
import os
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

ADDON = Path(__file__).parents[1] / "teeth_addon"
UPDATES = 20


def cpu_ms(work: Callable[[], object]) -> float:
    """With the scene's update that follows, and any child process."""
    gc.collect()  # A full pass over Blender's objects would otherwise land in whichever step happened to be running.
    start = time.process_time() + sum(os.times()[2:4])
    work()
    bpy.context.view_layer.update()
    return 1000 * (time.process_time() + sum(os.times()[2:4]) - start)


def report(what: str, *works: Callable[[], object]) -> None:
    times = list(map(cpu_ms, works))
    print(f"| {what} | {statistics.median(times):.0f} | {f'{max(times):.0f}' if len(times) > 1 else ''} |", flush=True)


def main() -> None:
    enable = runpy.run_path(str(ADDON / "__main__.py"))["enable"]
    bpy.ops.wm.read_homefile(use_empty=True)
    print("| Step | CPU ms | Worst |\n|---|---|---|")
    report("Enable the add-on", enable)
    scene, ops = bpy.context.scene, bpy.ops.cuspid
    report("Build the scene, loading the libraries", lambda: ops.open_result(directory=sys.argv[1]))
    scene.cuspid.mouth = None
    report("Build a second mouth", lambda: ops.open_result(directory=sys.argv[1]))

    modules = {}

    def show() -> None:
        ops.show_photo()
        modules.update(
            picture=importlib.import_module("cuspid_checkout.teeth_addon.scene.pictures"),
            correcting=importlib.import_module("cuspid_checkout.teeth_addon.features.correct.actions"),
        )
        modules["picture"].shown_picture(scene).outlines()

    scene.cuspid.active_photo = [photo.status for photo in scene.cuspid.photos].index("FITTED")
    report("Show a photo, loading the solver", show)
    picture, drags = modules["picture"].shown_picture(scene), []
    tooth = int(statistics.median_low(picture.outlines()[0].tooth))
    report("Take hold of a pin", lambda: drags.append(modules["correcting"].PinDrag(scene, picture, tooth, "edge")))
    start = np.array(drags[0].pin.pixel)
    path = np.linspace(start, start + (start - picture.pixel_of(tooth, drags[0].pin.vertex // 2)) / 8, UPDATES)
    report("Update a dragged pin", *(lambda at=at: drags[0].move(at) for at in path))
    report("Let go, and lay the gums", lambda: drags[0].finish(path[-1]))
    edits = importlib.import_module("cuspid_checkout.core.model.edits").Edits
    widths = [edits({"arch_width": mm}) for mm in np.linspace(0.1, 2, UPDATES)]
    report("Update a slider that moves all teeth", *(lambda w=w: modules["correcting"].slide(scene, w) for w in widths))
    report("Fit again, in the background", ops.refit)
    sys.modules["cuspid_checkout"].unregister()


if __name__ == "__main__":
    main()
