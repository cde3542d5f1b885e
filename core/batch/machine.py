"""How many shots this machine has room for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

SHOT_BYTES = 2 * 2**30
"""Commands peak at about 1.2 GB on the speed benchmark's largest inputs."""
GROUPS, OWN_GROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def room() -> int:
    """Return how many shots fit: one to a core, within the free memory and any container's limits."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [int(quota) / int(period) for quota, period in _limits("cpu.max")]
    memory = min([psutil.virtual_memory().available, *(int(size) for (size,) in _limits("memory.max"))])
    return max(1, int(min(cores, *quotas, memory / SHOT_BYTES)))


def _limits(name: str) -> Iterator[list[str]]:
    """Yield this limit from each of the Linux control groups that the process is in."""
    own = Path(OWN_GROUP.read_text().partition("0::/")[2].strip()) if OWN_GROUP.exists() else Path()
    for group in (own, *own.parents):
        with suppress(OSError):
            if (words := (GROUPS / group / name).read_text().split())[0] != "max":
                yield words
