"""Set up, try, test and package Cuspid. This needs only Python, and installs all else into this folder."""

import argparse
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LOCK, TRAINING_LOCK = ROOT / "requirements.lock", ROOT / "training" / "requirements.lock"

PYTHONS = {"4.5": "3.11", "5.2": "3.13"}
"""The Python versions of the oldest and the newest Blender LTS. Every Blender that we support uses one of the two."""

PLATFORMS = {
    "linux-x64": [f"manylinux{glibc}_x86_64" for glibc in ("_2_28", "_2_27", "_2_17", "2014")],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_13_0_arm64"],
    "macos-x64": ["macosx_13_0_x86_64"],
}
"""The wheel tags that each platform accepts, by Blender's name for the platform."""

IN_BLENDER = {"numpy", "opencolorio", "openimageio"}
"""Blender brings these dependencies itself, so the zips leave them out."""

SHIPPED = (
    "__init__.py",
    "LICENSE",
    "NOTICE",
    "licences/*",
    "core/**/*.py",
    "core/assets/*",
    "core/assets/sample/*",
    "teeth_addon/**/*.py",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, about in (
        ("demo", "fit the sample, and leave a .blend and a picture in out/demo"),
        ("test", "run the tests; further arguments go to pytest"),
        ("check", "run ruff and mypy"),
    ):
        commands.add_parser(name, help=about).add_argument("--blender", choices=PYTHONS, help="default: as your Python")
    zips = commands.add_parser("zip", help="make the Blender extensions, in dist/")
    zips.add_argument("--platform", choices=PLATFORMS, action="append", help="default: all")
    commands.add_parser("train", help="rebuild the detector's networks; further arguments go to training.detector")
    commands.add_parser("lock", help="pin both locks anew from pyproject.toml; needs uv")
    options, others = parser.parse_known_args()
    if others and options.command not in ("test", "train"):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    match options.command:
        case "demo":
            demo(environment(options.blender))
        case "test":
            test(environment(options.blender), others)
        case "check":
            check(environment(options.blender))
        case "zip":
            for platform in options.platform or PLATFORMS:
                print(make_zip(platform, ROOT / "dist"))
        case "train":
            run(
                installed(".venv-train", find_python(list(PYTHONS.values()))[1], TRAINING_LOCK),
                "-m",
                "training.detector",
                *others,
            )
        case "lock":
            lock()


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    if code := subprocess.run(command, cwd=cwd).returncode:
        raise SystemExit(code)


def environment(blender: str | None) -> Path:
    """Return the Python of a virtual environment that has Blender."""
    version, base = find_python([PYTHONS[blender]] if blender else list(PYTHONS.values()))
    python = installed(f".venv-{version}", base, LOCK)
    if subprocess.run([python, "-c", "import bpy"]).returncode:
        raise SystemExit(f"Blender does not load. On Debian or Ubuntu: apt-get install {system_packages()}")
    return python


def installed(name: str, base: list[str], lock: Path) -> Path:
    """Install a lock's packages and this checkout into a virtual environment if needed, and return its Python."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = folder / "installed"
    wanted = "\n".join([str(ROOT), lock.read_text(), (ROOT / "pyproject.toml").read_text()])
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing the locked packages into {name} (1.5 GB or more)", flush=True)
        run(*base, "-m", "venv", "--clear", folder)
        run(python, "-m", "pip", "install", "--quiet", "--no-compile", "--no-deps", "-r", lock, "-e", ROOT)
        stamp.write_text(wanted)
    return python


def system_packages() -> str:
    return " ".join((ROOT / ".ci" / "apt-packages").read_text().split())


def find_python(versions: list[str]) -> tuple[str, list[str]]:
    """Return one of these Python versions and the command that starts it.

    The running Python comes first, and then any that PATH, the Windows launcher or pyenv has.
    """
    if (own := "{}.{}".format(*sys.version_info)) in versions:
        return own, [sys.executable]
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for version in versions:
        installed = ([str(path)] for path in pyenv.glob(f"versions/{version}.*/bin/python"))
        for command in ([f"python{version}"], ["py", f"-{version}"], *installed):
            if shutil.which(command[0]) and not subprocess.run([*command, "-V"], capture_output=True).returncode:
                return version, command
    raise SystemExit(f"Blender's Python module needs Python {' or '.join(versions)}. Install it and run this again.")


def demo(python: Path) -> None:
    out = ROOT / "out" / "demo"
    blend = out / "cuspid.blend"
    picture = out / "cuspid.png"
    run(python, ROOT / "teeth_addon", "demo", "-o", out, "--blend", blend, "--render", picture)
    print(f"Open {blend} in Blender, or look at {picture}")


def test(python: Path, arguments: list[str]) -> None:
    """Run pytest. The Windows tests need Wine, so they run only if the arguments name their file."""
    options = "--numprocesses=2", "--dist=loadfile", "--ignore=tests/end_to_end/test_windows.py"
    run(python, "-m", "pytest", *options, *arguments)


def check(python: Path) -> None:
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    with tempfile.TemporaryDirectory() as folder:
        # The add-on imports `..core`, so mypy must find the checkout under a name that can be imported.
        (Path(folder) / "extension").symlink_to(ROOT)
        options = f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={ROOT / '.mypy_cache'}"
        packages = (f"--package=extension.{name}" for name in ("core", "teeth_addon", "build"))
        run(python, "-m", "mypy", *options, *packages, cwd=Path(folder))


def lock() -> None:
    options = "--universal", "--python-version=3.11", "--no-header", "--no-annotate", "--quiet", "--upgrade"
    for group, path in ("dev", LOCK), ("train", TRAINING_LOCK):
        run("uv", "pip", "compile", "pyproject.toml", f"--group={group}", *options, "-o", path)


def make_zip(platform: str, folder: Path) -> Path:
    """Write the extension for one platform, with wheels for all PYTHONS. Blender installs the wheels that suit it."""
    wheels = download_wheels(platform)
    manifest = (ROOT / "blender_manifest.toml").read_text()
    added = {"platforms": [platform], "wheels": [f"./wheels/{wheel.name}" for wheel in wheels]}
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"cuspid-{tomllib.loads(manifest)['version']}-{platform}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        lines = "".join(f"{key} = {json.dumps(values, indent=4)}\n" for key, values in added.items())
        archive.writestr("blender_manifest.toml", lines + manifest)
        for file in sorted({file for pattern in SHIPPED for file in ROOT.glob(pattern) if file.is_file()}):
            archive.write(file, file.relative_to(ROOT))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def download_wheels(platform: str) -> list[Path]:
    """Download the locked wheels of our dependencies and of all that they need, except those IN_BLENDER."""
    pins = {package_name(line): line.partition(";")[0].strip() for line in LOCK.read_text().splitlines()}
    tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    wheels: set[Path] = set()
    done = set(IN_BLENDER)
    # The lock covers every platform, so a requirement that it lacks applies to none of them.
    while names := ({*map(package_name, requirements)} & pins.keys()) - done:
        wanted = sorted(pins[name] for name in names)
        # Each set of pins has its own folder, so that no wheel of an earlier lock is shipped.
        folder = ROOT / "build" / "wheels" / f"{platform}-{zlib.crc32(str([wanted, tags]).encode()):08x}"
        for version in PYTHONS.values():
            options = "--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={version}", f"--dest={folder}"
            run(sys.executable, "-m", "pip", "download", "--disable-pip-version-check", *options, *tags, *wanted)
        done |= names
        wheels |= {*folder.glob("*.whl")}
        requirements = [line for wheel in wheels for line in wheel_requirements(wheel)]
    return sorted(wheels, key=lambda wheel: wheel.name)


def wheel_requirements(wheel: Path) -> list[str]:
    """Return what a wheel needs on any platform, leaving out its optional extras."""
    (distribution,) = importlib.metadata.distributions(path=[str(wheel)])
    return [line for line in distribution.requires or [] if "extra" not in line.partition(";")[2]]


def package_name(requirement: str) -> str:
    """Return the name with which a requirement starts, spelt as in the lock."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


if __name__ == "__main__":
    main()
