"""Relief on synthetic clips with other textures and motions than in training: `python -m benchmarks.relief`.

Prints a Markdown table of depth error after bas-relief alignment, over the true depth's standard deviation.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator
from scipy.spatial import KDTree

from cuspid.geometry.arrays import Array
from cuspid.lips.relief.ambiguity import FRAME, TINY, VIDEO, flattened
from cuspid.lips.relief.cues import BRIGHTER, RIGHT
from cuspid.lips.relief.video import predicted, reliefs
from training.relief.clips import Clip, random_clip
from training.relief.recipe import Recipe, between, noise, standard
from training.relief.surfaces import face, sheet

from .low_rank import Settings, depth_video, point_depths, tracks_of

FRAMES, SIZE_PX = 28, 128
MEASURED, TUNED = 1, 2
"""These seed the clips that are measured, and those on which the baseline is tuned."""
METHODS = ("Plane", "Low-rank NRSfM", "Ours, motion cues zeroed", "Ours")


def pattern(rng: Generator, size: int) -> Array:
    """Return cells, a weave or marble."""
    places, pitch = np.indices((size, size)).transpose(1, 2, 0), between(rng, 4, 12)
    if (kind := rng.integers(3)) == 0:
        seeds = rng.uniform(0, size, (int((size / pitch) ** 2), 2))
        distances, nearest = KDTree(seeds).query(places, 2)
        return standard(np.tanh(np.diff(distances)[..., 0]) + 0.2 * rng.standard_normal(len(seeds))[nearest[..., 0]])
    turn = rng.uniform(0, np.pi)
    warp, weft = (places @ [np.cos(a), np.sin(a)] * 2 * np.pi / pitch for a in (turn, turn + np.pi / 2))
    if kind == 1:
        return standard(np.sin(warp + noise(rng, size, 6)) * np.sin(weft + noise(rng, size, 6)))
    return standard(np.abs(np.sin(warp / 4 + 2 * noise(rng, size, 8) + 0.4 * noise(rng, size, 2))))


def beat(rng: Generator, frames: int) -> Array:
    """Return two oscillations, or poses that are struck one after another."""
    times = np.arange(frames)
    if rng.random() < 0.5:
        return sum(np.sin(2 * np.pi * (times / between(rng, 8, 50) + rng.random())) for _ in range(2))
    keys = np.cumsum(rng.uniform(3, 12, frames + 4)) - 12
    return PchipInterpolator(keys, rng.uniform(-1.7, 1.7, len(keys)))(times)


HELD_OUT = Recipe(pattern, beat, travel_mm=(0.5, 4.5), reach_mm=(8, 24), turn_deg=(0.5, 8))


def clips(seed: int, count: int) -> Iterator[Clip]:
    """Yield clips of faces and of sheets in turn."""
    for i in range(count):
        yield random_clip(np.random.default_rng([i, seed]), HELD_OUT, (face, sheet)[i % 2], FRAMES, SIZE_PX)


def errors(depth: Array, clip: Clip, either_sign: bool = False) -> Array:
    """Return the errors under the best transform per frame, and per clip. By default its scale is positive."""
    weight, both = clip.known * 1.0, np.stack([depth, clip.depth_mm])
    results = []
    for axis in (FRAME, VIDEO):

        def total(values: Array, axis: tuple[int, ...] = axis) -> Array:
            return (weight * values).sum(axis, keepdims=True)

        if axis == FRAME:
            ours, true = flattened(both, weight)
        else:
            # The one plane for all frames is the plane of their mean.
            mean = (both * weight).sum(axis=1, keepdims=True) / (weight.sum(axis=0) + TINY)
            ours, true = both - mean + flattened(mean, weight.sum(axis=0, keepdims=True))
        scale = total(ours * true) / (total(ours**2) + TINY)
        miss = true - ours * (scale if either_sign else np.maximum(scale, 0))
        spread = clip.depth_mm - total(clip.depth_mm) / total(weight)
        results.append(np.sqrt(total(miss**2) / total(spread**2)).mean())
    return np.array(results)


def unmoving(cues: Array) -> Array:
    cues = cues.copy()
    cues[RIGHT : BRIGHTER + 1] = 0
    return predicted(cues)


def measure(count: int) -> None:
    scores, turns, seconds, settings = [], [], 0.0, Settings()
    for clip in clips(MEASURED, count):
        start = time.process_time()
        ours = np.stack([relief.depth for relief in reliefs(clip.frames)])
        seconds += time.process_time() - start
        shaded = np.stack([relief.depth for relief in reliefs(clip.frames, unmoving)])
        tracks = tracks_of(clip.frames)
        low_rank = depth_video(tracks, point_depths(tracks, settings), SIZE_PX, settings.blur_px)
        # Motion alone cannot tell a shape from its mirror image in depth, so the baseline is given the better one.
        scores.append([errors(depth, clip, depth is low_rank) for depth in (0 * ours, low_rank, shaded, ours)])
        turns.append(clip.turn_deg)
    is_face = np.arange(count) % 2 == 0
    groups = {"All": is_face | True, "Faces": is_face, "Sheets": ~is_face, "Turning over 3°": np.array(turns) > 3}
    print("| Clips | Aligned per |", " | ".join(METHODS), "|\n" + "|---" * (2 + len(METHODS)) + "|")
    for (name, chosen), (i, unit) in product(groups.items(), enumerate(("frame", "clip"))):
        means = np.array(scores)[chosen, :, i].mean(axis=0)
        print(f"| {name} ({chosen.sum()}) | {unit} |", " | ".join(f"{mean:.2f}" for mean in means), "|")
    print(f"\nOurs takes {1000 * seconds / count / FRAMES:.1f} ms of CPU a frame at {SIZE_PX} px square.")


def tune(count: int) -> None:
    """Print the baseline's error per frame under each of a grid of settings, best first."""
    scores: dict[Settings, float] = {}
    for clip in clips(TUNED, count):
        tracks, sampled = tracks_of(clip.frames), np.s_[::9]
        some = replace(clip, depth_mm=clip.depth_mm[sampled], known=clip.known[sampled])
        for modes, rounds, ridge in product((0, 1, 2, 3, 5), (20, 80), (0.01, 0.1, 1.0)):
            depths = point_depths(tracks, Settings(modes, rounds, ridge))
            for blur_px in (3.0, 6.0, 12.0):
                error = errors(depth_video(tracks[sampled], depths[sampled], SIZE_PX, blur_px), some, True)[0]
                settings = Settings(modes, rounds, ridge, blur_px)
                scores[settings] = scores.get(settings, 0) + error / count
    for settings in sorted(scores, key=scores.__getitem__):
        print(f"{scores[settings]:.3f} {settings}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, help="200, or 24 for tuning")
    parser.add_argument("--tune", action="store_true", help="tune the baseline, on other clips of the same kind")
    arguments = parser.parse_args()
    if arguments.tune:
        tune(arguments.clips or 24)
    else:
        measure(arguments.clips or 200)
