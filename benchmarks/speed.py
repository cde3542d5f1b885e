"""Time every command through every interface, on a small input and one ten times as large, as Markdown.

`python -m benchmarks.speed` needs no data: its inputs are synthetic, and are kept in out/speed. Each figure is of a new
process, so it includes starting Python or Blender. The sidebar's is from pressing the button until the scene is ready.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from cuspid.jobs import SAMPLE
from cuspid.runtime.limits import THREAD_LIMITS

from .timing import Cost, cost_of

ROOT = Path(__file__).parents[1]
SIZES = ("small", "large")
INTERFACES = {"command": "`cuspid`", "python": "Python", "sidebar": "Sidebar", "blender": "`blender --command`"}


@dataclass(frozen=True)
class Case:
    """One piece of work, as each interface that has it asks for it.

    A word in braces is `out`, one of INPUTS, or the name of a case, for its result; `{fit.small}` fixes the size.
    A `command` that makes a result also saves a .blend when Blender runs it. The `sidebar` is `prepared`, then timed.
    """

    inputs: tuple[str, ...]
    command: str = ""
    python: str = ""
    prepared: str = "pass"
    sidebar: str = ""
    blender: str = "{command} --blend {out}.blend"

    @property
    def maker(self) -> str:
        """The interface whose result other cases read."""
        return "command" if self.command else "blender"


INPUTS = {
    "photos": ("", 3, 6),
    "portraits": ("", 10, 40),
    "clip": (".mp4", 10, 100),
    "mesh": (".ply", 50_000, 500_000),
    "scans": ("", 3, 10),
    "shapes": (".npy", 10, 100),
    "shots": (".toml", 1, 10),
}
"""A suffix, and the photos, frames, faces, scans, shapes or shots at each size. The small photos are the sample."""

PHOTOS, FRAMES = ("3 photos, 2.3 MP in all", "6 photos, 23 MP"), ("10 frames of 1080p", "100 frames")
OPEN = "cuspid.open_result(directory={%s})"
CASES = {
    "demo": Case(
        ("The sample",),
        "demo -o {out}",
        "api.write_result(api.reconstruct([{photos}]), {out})",
        sidebar="cuspid.add_sample(); cuspid.reconstruct()",
    ),
    "fit": Case(
        PHOTOS,
        "fit {photos} -o {out}",
        "api.write_result(api.reconstruct([{photos}]), {out})",
        "cuspid.add_photos(directory={photos})",
        "cuspid.reconstruct()",
    ),
    "bake": Case(
        PHOTOS,
        "bake {fit} -o {out}",
        "api.write_result(api.bake_textures(api.read_result({fit}, textures=False)), {out})",
        OPEN % "fit",
        "cuspid.bake_textures()",
    ),
    "restore": Case(
        PHOTOS,
        "restore {fit} --teeth 11,21 -o {out}",
        "api.write_result(api.restore(api.read_result({fit}), [11, 21]), {out})",
        OPEN % "fit" + "; cuspid.choose_to_restore(tooth=11); cuspid.choose_to_restore(tooth=21)",
        "cuspid.restore()",
    ),
    "design": Case(
        PHOTOS,
        "design {fit} --veneers 13-23 -o {out}",
        "api.write_result(api.design(api.read_result({fit}), api.Design([api.Treatment('veneers')])), {out})",
        OPEN % "fit" + "; cuspid.add_treatment(kind='veneers')",
        "cuspid.apply_design()",
    ),
    "posterior": Case(
        PHOTOS,
        "posterior {fit} -o {out}",
        "api.write_result(api.sample_posterior(api.read_result({fit})), {out})",
        OPEN % "fit",
        "cuspid.sample_posterior()",
    ),
    "track": Case(
        FRAMES,
        "track {clip} --mouth {fit.small} -o {out}",
        "api.track({clip}, {out}, mouth=api.read_result({fit.small}))",
        OPEN % "fit.small" + "; cuspid.add_footage(filepath={clip})",
        "cuspid.track()",
    ),
    "lips": Case(
        FRAMES,
        "lips {clip} --track {track} -o {out}",
        "api.lips({clip}, {out}, track=api.read_result({track}))",
        OPEN % "track",
        "cuspid.lips()",
    ),
    "replace": Case(
        FRAMES,
        "replace {lips} --mouth {restore.small} -o {out}",
        "api.replace_teeth(api.read_result({lips}), api.read_result({restore.small}), {out})",
        OPEN % "lips" + "; bpy.context.scene.cuspid_replacement.output = {out}",
        "cuspid.set_up_replacement()",
        "{command}",
    ),
    "scan": Case(
        ("50,000 faces", "500,000 faces"),
        "scan {mesh} -o {out}",
        "api.write_result(api.scan({mesh}), {out})",
        sidebar="cuspid.import_scan(filepath={mesh})",
    ),
    "learn": Case(
        ("3 scans, 100,000 faces in all", "10 scans, a million faces"),
        "learn {scans} -o {out}",
        "api.write_prior(api.learn({scans}).prior, {out})",
        blender="{command}",
    ),
    "landmarks": Case(
        ("10 teeth", "100 teeth"),
        "landmarks {shapes} -o {out}",
        "api.write_landmarks(api.discover_landmarks([{shapes}]), {out})",
        blender="{command}",
    ),
    "batch": Case(
        ("1 shot of the small landmarks", "10 shots"),
        "batch {shots}",
        "assert api.batch({shots}).ok",
        blender="{command}",
    ),
    "rerun": Case(
        ("That batch, unchanged", "10 shots"),
        "batch {batch}/shots.toml",
        "assert api.batch({batch} + '/shots.toml').ok",
        blender="{command}",
    ),
    "open": Case(FRAMES, sidebar=OPEN % "track", blender="open {track} --blend {out}.blend"),
    "deliver": Case(
        FRAMES,
        prepared=OPEN % "track",
        sidebar="cuspid.export(filepath={out} + '.glb')",
        blender="{open}.blend deliver --export {out}.glb",
    ),
    "huge": Case(("10 photos of 24 MP", "40 photos"), "fit {portraits} -o {out}", blender=""),
}
ON_REQUEST = {"huge"}

ENABLE = """
import bpy, sys
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.cuspid")
extension = sys.modules["bl_ext.user_default.cuspid"]
"""
SIDEBAR = """
import json, os, time
cuspid = bpy.ops.cuspid
try:
    {}
    cpu, wall = sum(os.times()[:4]), time.perf_counter()
    {}
    bpy.context.view_layer.update()
    with open({!r}, "w") as file:
        json.dump([sum(os.times()[:4]) - cpu, time.perf_counter() - wall], file)
finally:
    extension.unregister()
"""
BLENDER = """
if sys.argv[1].endswith(".blend"):
    bpy.ops.wm.open_mainfile(filepath=sys.argv.pop(1))
code = extension.teeth_addon.command.main(sys.argv[1:])
extension.unregister()
sys.exit(code)
"""
STARTS = {
    "`cuspid --help`": ["-m", "cuspid", "--help"],
    "`from cuspid import api`": ["-c", "from cuspid import api"],
    "Blender": ["-c", "import bpy"],
    "Blender, with the add-on": ["-c", f"{ENABLE}extension.unregister()"],
}


class Bench:
    """Inputs are made once. A case's result is kept for those that read it, and renewed whenever it is timed."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache.absolute()
        (self.cache / "results").mkdir(parents=True, exist_ok=True)
        os.environ["BLENDER_USER_RESOURCES"] = str(self.cache / "blender")
        (installed := self.cache / "blender/extensions/user_default/cuspid").parent.mkdir(parents=True, exist_ok=True)
        installed.unlink(missing_ok=True)
        installed.symlink_to(ROOT)

    def cost(self, name: str, size: str, interface: str) -> Cost:
        case = CASES[name]
        with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
            out, times = Path(scratch, "out"), Path(scratch, "times")

            def filled(text: str, quoted: Callable[[str], str]) -> str:
                return re.sub(r"\{([\w.]+)\}", lambda word: quoted(str(self._path(word[1], size, out))), text)

            arguments = {
                "command": lambda: ["-m", "cuspid", *shlex.split(filled(case.command, shlex.quote))],
                "python": lambda: ["-c", f"from cuspid import api; {filled(case.python, repr)}"],
                "sidebar": lambda: [
                    "-c",
                    ENABLE + SIDEBAR.format(filled(case.prepared, repr), filled(case.sidebar, repr), str(times)),
                ],
                "blender": lambda: [
                    "-c",
                    ENABLE + BLENDER,
                    *shlex.split(filled(case.blender.replace("{command}", case.command), shlex.quote)),
                ],
            }[interface]()
            cost = cost_of(arguments)
            if interface == "sidebar":
                return Cost(*json.loads(times.read_text()), cost.peak_mb)
            if interface == case.maker:
                shutil.rmtree(kept := self.cache / "results" / f"{name}-{size}", ignore_errors=True)
                shutil.copytree(scratch, kept)
            return cost

    def _path(self, word: str, size: str, out: Path) -> Path:
        word, _, fixed = word.partition(".")
        size = fixed or size
        if word == "out":
            return out
        if word in CASES:
            if not (kept := self.cache / "results" / f"{word}-{size}").exists():
                self.cost(word, size, CASES[word].maker)
            return kept / "out"
        if (word, size) == ("photos", "small"):
            return SAMPLE
        suffix, *counts = INPUTS[word]
        count = counts[SIZES.index(size)]
        if word == "shots":
            given = json.dumps(str(self._path("shapes", "small", out)))
            shot = f'command = "landmarks"\ninput = {given}\n'
            out.mkdir()
            (out / "shots.toml").write_text("".join(f"[[shot]]\nname = {i}\n{shot}" for i in range(count)))
            return out / "shots.toml"
        if not (path := self.cache / f"{word}-{count}{suffix}").exists():
            cost_of(["-m", "benchmarks.workloads", word, str(count), draft := out.with_name(path.name)])
            draft.rename(path)
        return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    words = [*CASES, *SIZES, *INTERFACES, "start"]
    parser.add_argument("--only", nargs="+", default=[], choices=words, metavar="WORD", help=", ".join(words))
    parser.add_argument("--cache", type=Path, default=ROOT / "out" / "speed", metavar="DIR")
    options = parser.parse_args()
    # Each interface is timed as it comes: with its own choice of threads, and compiled once.
    for variable in (*THREAD_LIMITS, "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(variable, None)
    bench, failures = Bench(options.cache), []

    def chosen(among: Iterable[str], usually: Iterable[str] = ()) -> list[str]:
        return [word for word in among if word in options.only] or list(usually or among)

    names = chosen(["start", *CASES], ["start", *(name for name in CASES if name not in ON_REQUEST)])
    if "start" in names:
        print("| Start | CPU s | Wall s |\n|---|---|---|")
        for title, arguments in STARTS.items():
            cost = min((cost_of(arguments) for _ in range(3)), key=lambda cost: cost.wall_s)
            print(f"| {title} | {cost.cpu_s:.2f} | {cost.wall_s:.2f} |", flush=True)
        names.remove("start")
    interfaces = chosen(INTERFACES)
    print("\nCPU seconds, with wall seconds in brackets. The memory is the peak of the largest process.\n")
    print(f"| Command | Input | {' | '.join(map(INTERFACES.__getitem__, interfaces))} | MB |")
    print("|---" * (len(interfaces) + 3) + "|")
    for name, size in product(names, chosen(SIZES)):
        if not (about := CASES[name].inputs[SIZES.index(size) :]):
            continue
        cells, peaks = dict.fromkeys(interfaces, ""), []
        for interface in (each for each in interfaces if getattr(CASES[name], each)):
            try:
                cost = bench.cost(name, size, interface)
                cells[interface], peaks = f"{cost.cpu_s:.1f} ({cost.wall_s:.1f})", [*peaks, cost.peak_mb]
            except ChildProcessError as error:
                cells[interface] = "failed"
                failures.append(f"{name}, {size}, {interface}:\n{error}")
        print(f"| {name} | {about[0]} | {' | '.join(cells.values())} | {max(peaks, default=0):.0f} |", flush=True)
    print(f"\nOn {os.cpu_count()} cores, in {sum(os.times()[:4]) / 60:.1f} CPU minutes.")
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
