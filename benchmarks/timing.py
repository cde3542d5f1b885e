"""What a new Python process costs, with all its children. Linux and macOS."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Cost:
    """`peak_mb` is that of the largest process."""

    cpu_s: float
    wall_s: float
    peak_mb: float


def cost_of(arguments: Sequence[str | Path]) -> Cost:
    """Raises ChildProcessError, with all that it printed, if the process fails."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *arguments], stdout=log, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if child.returncode:
            log.seek(0)
            raise ChildProcessError(log.read().decode(errors="replace"))
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / MAXRSS_PER_MB)


def report(name: str, size: str, arguments: Sequence[str | Path]) -> None:
    cost = cost_of(arguments)
    print(f"| {name} | {size} | {cost.cpu_s:.2f} | {cost.wall_s:.2f} | {cost.peak_mb:.0f} |", flush=True)
