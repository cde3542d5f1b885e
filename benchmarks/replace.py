"""Teeth made 2 mm shorter in real clips, by the command and by Blender: speed, flicker, and old tooth left over.

python -m benchmarks.replace OUT [--only command|range|blender] [--tracks DIR]

It leaves sheets of consecutive frames in OUT, to be looked at. `DIR/<clip>` are results that already have lips.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio

from cuspid import api
from cuspid.composite.shot.analysis import front_of, px_per_mm_of
from cuspid.detect.matte import UNKNOWN
from cuspid.detect.network import run
from cuspid.detect.reader import tooth_chance
from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import Camera, pixel_grid
from cuspid.geometry.transforms import apply
from cuspid.media.photo import read_srgb
from cuspid.model import template
from cuspid.model.mouth import Mouth
from cuspid.render.visibility import MouthCaster
from cuspid.track.plate import plate_of

from .timing import cost_of

CLIPS = {"smile": range(16, 32), "phone": range(192, 208)}
"""Each clip has the frames that Blender renders."""
SHORTER_MM = 2.0
CROP, CROP_PX_PER_MM = (320, 160), 4.3
CLEAR_MM, CHANGED = 0.3, 0.25
"""Old enamel this far from any new tooth is bare, and looks alike unless its pixel has changed by this share."""

IN_BLENDER = """
import os, sys, tempfile, time
os.environ["BLENDER_USER_RESOURCES"] = (profile := tempfile.TemporaryDirectory()).name
import bpy
root, original, short, out, first, last = sys.argv[1:]
os.symlink(root, bpy.utils.user_resource("EXTENSIONS", path="user_default", create=True) + "/cuspid")
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.cuspid")
bpy.ops.wm.read_homefile(use_empty=True)
scene = bpy.context.scene
bpy.ops.cuspid.open_result(directory=short)
footage, settings = scene.cuspid.footage, scene.cuspid_replacement
footage.use_range, footage.start, footage.end = True, int(first), int(last)
settings.original, settings.output, scene.render.filepath = original, out, out + "/composites/######"
times = [sum(os.times()[:4])]
bpy.ops.cuspid.set_up_replacement()
times.append(sum(os.times()[:4]))
scene.frame_start, scene.frame_end = footage.start, footage.end
bpy.ops.render.render(animation=True)
open(out + "/seconds.txt", "w").write(f"{times[1] - times[0]} {sum(os.times()[:4]) - times[1]}")
"""


def shortened(mouth: Mouth, mm: float) -> Mouth:
    """Return the result with every crown squeezed towards its gum line."""
    teeth = {}
    for fdi, tooth in mouth.teeth.items():
        neck = tooth.vertices[template.GUM_LINE].mean(axis=0)
        axis = tooth.vertices[template.TOP].mean(axis=(0, 1)) - neck
        height = (tooth.vertices - neck) @ (axis := axis / np.linalg.norm(axis))
        share = np.interp(height, [height[template.GUM_LINE].max(), height.max()], [0, 1])
        teeth[fdi] = replace(tooth, vertices=tooth.vertices - mm * np.outer(share, axis))
    return Mouth(teeth, mouth.gums)


def measured(result: api.Reconstruction, new: Mouth, composites: Path, sheet: range, name: Path) -> str:
    """Flicker is the second difference in time of the mouth's inside, held still by the track, in 8-bit levels.

    Old enamel is what the detector finds in the plate. It is unpainted where the layer is less than half opaque.
    """
    caster, counts = MouthCaster(new), np.zeros(5, int)
    crops, insides, files = {}, {}, {int(path.stem): path for path in sorted(composites.iterdir())}
    track = result.track
    assert track
    for frame, plate in plate_of(track).footage.frames(list(files)):
        composite, camera = read_srgb(files[frame]), track.view(frame).camera
        lips = track.moments[frame].lips
        assert camera and lips
        opening, from_crop = lips.opening(track.size), _plate_from_crop(camera)
        far = cv2.distanceTransform((opening == 0).view(np.uint8), cv2.DIST_L2, 3) > 2.5 * px_per_mm_of(camera) + 3
        counts[4] += np.count_nonzero((composite != plate).any(axis=2) & far)
        layer = oiio.ImageBuf(str(next((composites.parent / "layers").glob(f"*{frame:06d}.exr"))))
        before, after, inside, alpha = (
            cv2.warpAffine(each, from_crop, CROP, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC)
            for each in (plate, composite, opening, layer.get_pixels(oiio.FLOAT, layer.roi_full)[..., 3].copy())
        )
        crops[frame], insides[frame] = np.array([before, after]), inside > 127
        if (old := tooth_chance(run("reader", before, "fine")[0]) > 0.9).any():
            covered = caster.see(camera, apply(from_crop, pixel_grid(*CROP)))[0] > UNKNOWN
            bare = old & (cv2.distanceTransform((~covered).view(np.uint8), cv2.DIST_L2, 3) > CLEAR_MM * CROP_PX_PER_MM)
            change = np.abs(after[bare].astype(float) - before[bare]).max(axis=1) / before[bare].max(axis=1).clip(1)
            counts[:4] += (alpha[old] < 0.5).sum(), old.sum(), (change < CHANGED).sum(), bare.sum()
    rows = [np.hstack([np.vstack(crops[frame]) for frame in sheet[i : i + 4]]) for i in range(0, len(sheet), 4)]
    cv2.imwrite(str(name), cv2.resize(np.vstack(rows), None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)[..., ::-1])
    flicker = np.sqrt(np.mean(np.hstack(list(_jumps(crops, insides))), axis=1))
    return (
        f"{flicker[1]:.1f} ({flicker[0]:.1f}) | {counts[0]} of {counts[1]} | {counts[2] / counts[3]:.1%} | {counts[4]}"
    )


def _plate_from_crop(camera: Camera) -> Array:
    scale = px_per_mm_of(camera) / CROP_PX_PER_MM
    return np.c_[scale * np.eye(2), front_of(camera, "upper") - scale * np.array(CROP) * [0.5, 0.4]]


def _jumps(crops: Mapping[int, Array], insides: Mapping[int, Array]) -> Iterator[Array]:
    """Return the squared second differences in time (2, n), of the plate and of the composite."""
    for frame in crops.keys() & {n + 1 for n in crops} & {n - 1 for n in crops}:
        jump = crops[frame] - (crops[frame - 1].astype(float) + crops[frame + 1]) / 2
        yield (jump[:, insides[frame - 1] & insides[frame] & insides[frame + 1]] ** 2).mean(axis=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", choices=("command", "range", "blender"))
    parser.add_argument("--clips", nargs="+", choices=CLIPS, default=CLIPS)
    parser.add_argument("--tracks", type=Path)
    options = parser.parse_args()
    print("| Clip | By | Frames | CPU s | Wall s | MB | Flicker (plate's) | Unpainted | Alike | Others changed |")
    for clip in options.clips:
        out, frames = options.out.absolute() / clip, CLIPS[clip]
        original = options.tracks.absolute() / clip if options.tracks else out / "original"
        if not original.exists():
            api.lips(Path(os.environ["CUSPID_DATA"]) / "footage" / f"{clip}.mp4", original)
        result = api.read_result(original)
        assert result.track
        short = replace(result, mouth=shortened(result.mouth, SHORTER_MM), track=replace(result.track, movie=False))
        if not (out / "short").exists():
            api.write_result(short, out / "short")
        ways: dict[str, list[str | Path]] = {
            "command": ["-m", "cuspid", "replace", original, "--mouth", out / "short", "-o", out / "command"],
            "blender": ["-c", IN_BLENDER, Path(__file__).parents[1], original, out / "short", out / "blender"],
        }
        ways["blender"] += [str(frames[0]), str(frames[-1])]
        ways["range"] = [*ways["command"][:-1], out / "range", f"--frames={frames[0]}-{frames[-1]}"]
        for way in [options.only] if options.only else ways:
            cost, composites = cost_of(ways[way]), out / way / "composites"
            cpu = f"{cost.cpu_s:.1f}"
            if way == "blender":
                cpu = "set-up {:.1f}, render {:.1f}".format(*np.loadtxt(out / way / "seconds.txt"))
            figures = measured(result, short.mouth, composites, frames, out / f"{way}.png")
            count = len(list(composites.iterdir()))
            print(f"| {clip} | {way} | {count} | {cpu} | {cost.wall_s:.1f} | {cost.peak_mb:.0f} | {figures} |")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
