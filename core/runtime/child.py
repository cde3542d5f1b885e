"""Run core in a child process, which cannot outlive its parent or crash it."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]


def start(arguments: Sequence[str], module: str = "__main__", **options: Any) -> "subprocess.Popen[bytes]":
    """Run a `module` of core with the libraries that this process has. `options` are those of Popen."""
    paths = list(map(os.path.abspath, sys.path))
    if str(PACKAGE.parent) not in paths:
        paths.insert(0, str(PACKAGE.parent))
    return subprocess.Popen(
        [sys.executable, "-s", "-P", "-m", f"{PACKAGE.name}.{module}", *arguments],
        stdin=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        **options,
    )


def exit_with_stdin() -> None:
    """End this process when its standard input closes, as it does even if the parent crashes."""
    # On Windows, loading a DLL waits for any read that is pending on descriptor 0 itself.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(lifeline, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
