"""Windows' Python and Windows' Blender module under Wine. Both are downloaded once, into build/windows."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import build

CACHE = build.ROOT / "build" / "windows"
PYTHON = build.PYTHONS["4.5"]
TIMEOUT_S = 600

AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
"""This starts a command without root's right to write anywhere, so that a folder's permissions hold."""

VARIABLES = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "winedbg.exe=d;winebus.sys=d;mscoree=d;mshtml=d;winemenubuilder.exe=d",
}
"""Python uses UTF-8, as in Blender. Wine starts no debugger, looks for no devices, and offers no downloads or menus."""


@dataclass(frozen=True)
class Windows:
    """A running Windows, all of whose files are in the folder `prefix`."""

    prefix: Path
    python: Path
    variables: dict

    def share(self, name, folder):
        """Make a local folder appear as the share `//server/name`. Wine uses no network for shares."""
        (server := self.prefix / "dosdevices" / "unc" / "server").mkdir(parents=True, exist_ok=True)
        (server / name).symlink_to(folder)

    def run(self, *arguments, cwd):
        """Run Python with these arguments, and return the finished process with all that it printed."""
        return subprocess.run(
            [*AS_A_USER, "wine", self.python, *arguments],
            cwd=cwd,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_S,
        )


@contextmanager
def started(prefix):
    """Make a new Windows in the folder `prefix`, and stop its processes afterwards."""
    python = _python()
    packages = _blender()
    # Blender itself has such a file, by which its Python finds the DLLs of OpenColorIO and OpenImageIO.
    (packages / "sitecustomize.py").write_text(f"import os\nos.add_dll_directory({path(packages / 'bpy')!r})\n")
    variables = {name: os.environ[name] for name in ("HOME", "PATH")} | VARIABLES | {"WINEPREFIX": str(prefix)}
    # Wine's services outlive the command that starts them, and would hold any pipe open.
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    run = partial(subprocess.run, env=variables, timeout=TIMEOUT_S, **silent)
    try:
        for command in ("wineboot -i", "wineserver -w", "wineserver -p", "wine winecfg -v win10"):
            run([*AS_A_USER, *command.split()], check=True)
        _add_random_numbers(prefix / "drive_c" / "windows" / "system32")
        # Wine's own C runtime lacks functions that numpy calls, so Python's copy of Microsoft's comes first.
        added = {"WINEDLLOVERRIDES": VARIABLES["WINEDLLOVERRIDES"] + ";ucrtbase=n,b", "PYTHONPATH": path(packages)}
        yield Windows(prefix, python, variables | added)
    finally:
        run(["wineserver", "-k"])


def path(unix):
    """Return Windows' name for a file outside its own drive."""
    return "Z:" + str(unix).replace("/", "\\")


def _add_random_numbers(system):
    """Link the DLL from which Rust, and so pydantic, takes random bytes. Windows 10 has it, but Wine 8 does not."""
    exports = system / "bcryptprimitives.def"
    exports.write_text("LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    link = "ld", "-m", "i386pep", "--shared", "--entry=0"
    subprocess.run([*link, "-o", exports.with_suffix(".dll"), exports], check=True)


def _python():
    options = "--yes", "--quiet", "--platform=win-64", "--channel=conda-forge", f"python={PYTHON}"
    return _installed(f"python-{PYTHON}", "micromamba", "create", *options, "--prefix") / "python.exe"


def _blender():
    pins = [f"{name}=={version(name)}" for name in ("bpy", "numpy")]
    options = "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--platform=win_amd64"
    install = sys.executable, "-m", "pip", "install", *options, f"--python-version={PYTHON}"
    return _installed("-".join(pins).replace("==", "-"), *install, *pins, "--upgrade", "--target")


def _installed(name, *command):
    """Return a folder of the cache. Unless that is complete, first run the command with it as the last argument."""
    folder, stamp = CACHE / name, CACHE / f"{name}.complete"
    if not stamp.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, folder], check=True)
        stamp.touch()
    return folder
