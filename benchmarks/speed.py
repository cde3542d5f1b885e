"""Time each interface on a small and a large input: `python -m benchmarks.speed`. Linux and macOS.

The small input is the sample. The others are copies of it, enlarged; the huge ones are only fitted, by the command.
Each case is a new process, so its figures include starting Python, and Blender where it uses that.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from cuspid.cli import limit_threads
from cuspid.jobs import SAMPLE
from cuspid.media.files import find_photos

ADDON = Path(__file__).parents[1] / "teeth_addon"
ENLARGED = {"large": (12_000_000, 12), "huge-10": (24_000_000, 10), "huge-40": (24_000_000, 40)}
"""The pixels in a photo, and the number of photos."""
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10

PYTHON = "import sys; from cuspid import api; api.write_result(api.reconstruct([sys.argv[1]]), sys.argv[2])"
ENABLE = f"import bpy, runpy, sys; extension = runpy.run_path({str(ADDON / '__main__.py')!r})['enable']()"
OPERATOR = (
    f"{ENABLE}; bpy.ops.cuspid.add_photos(directory=sys.argv[1]); bpy.ops.cuspid.reconstruct(); extension.unregister()"
)


def cases(photos: Path, out: Path) -> dict[str, list[str | Path]]:
    """Arguments for Python, by name. Later cases read what `cuspid fit` wrote."""
    fitted, blend = out / "fitted", out / "mouth.blend"
    return {
        "cuspid fit": ["-m", "cuspid", "fit", photos, "-o", fitted],
        "cuspid fit --no-textures": ["-m", "cuspid", "fit", photos, "-o", out / "bare", "--no-textures"],
        "cuspid bake": ["-m", "cuspid", "bake", fitted, "-o", out / "baked"],
        "Python: reconstruct, write_result": ["-c", PYTHON, photos, out / "python"],
        "Blender: Reconstruct": ["-c", OPERATOR, photos],
        "Blender: --command cuspid fit --blend": [ADDON, "fit", photos, "-o", out / "blender", "--blend", blend],
        "Blender: --command cuspid open --blend": [ADDON, "open", fitted, "--blend", blend],
    }


def enlarge_sample(folder: Path, pixels: int, count: int) -> Path:
    folder.mkdir()
    paths = list(find_photos([SAMPLE]).values())
    for first, path in enumerate(paths):
        with Image.open(path) as photo:
            scale = (pixels / (photo.width * photo.height)) ** 0.5
            large = photo.resize((round(photo.width * scale), round(photo.height * scale)))
            for copy in range(first, count, len(paths)):
                large.save(folder / f"{copy}.jpg", quality=92, exif=photo.getexif())
    return folder


def report(name: str, size: str, arguments: list[str | Path]) -> None:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], stdout=log, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if child.returncode:
            log.seek(0)
            raise SystemExit(f"{name} failed:\n{log.read().decode()}")
    cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MAXRSS_PER_MB
    print(f"| {name} | {size} | {cpu:.2f} | {wall:.2f} | {memory:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", choices=("small", *ENLARGED), help="default: all")
    sizes = [size] if (size := parser.parse_args().input) else ["small", *ENLARGED]
    limit_threads()
    print("| Interface | Input | CPU s | Wall s | Largest process, MB |\n|---|---|---|---|---|")
    report("cuspid --help", "", ["-m", "cuspid", "--help"])
    report("Blender: start", "", ["-c", "import bpy"])
    report("Blender: start and enable the add-on", "", ["-c", f"{ENABLE}; extension.unregister()"])
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            photos = SAMPLE if size == "small" else enlarge_sample(Path(folder) / "photos", *ENLARGED[size])
            for name, arguments in list(cases(photos, Path(folder)).items())[: 1 if "huge" in size else None]:
                report(name, size, arguments)


if __name__ == "__main__":
    main()
