"""Files of shots, and watching the processes that run them."""

import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np
import psutil
import trimesh

from cuspid import cli

PATIENCE_SECONDS = 120


def write_shots(folder, *shots, head=""):
    """JSON's strings, numbers and lists are also TOML's."""
    tables = (
        "[[shot]]\n" + "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in s.items()) for s in shots
    )
    (folder / "shots.toml").write_text("\n".join([head, *tables]), "utf-8")
    return folder / "shots.toml"


def quick(folder, name):
    """The cheapest real work: landmarks on a few small shapes."""
    ball = trimesh.creation.icosphere(2).vertices * [4, 5, 6]
    np.save(folder / f"{name}.npy", ball + np.random.default_rng(0).normal(0, 0.1, (4, *ball.shape)))
    return {"name": name, "command": "landmarks", "input": f"{name}.npy"}


def run(*arguments):
    return cli.main(["batch", *map(str, arguments)])


def start(*arguments, **options):
    command = [sys.executable, "-m", "cuspid", "batch", *map(str, arguments)]
    # A shell's background job inherits a deaf ear for Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen, **options)


def summary(folder):
    return {shot["name"]: shot for shot in json.loads((folder / "shots-results/summary.json").read_text())["shots"]}


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return found


def at_work(folder, name, parents):
    """The process of a shot, once that has begun its command."""

    def find():
        with suppress(OSError, psutil.Error):
            if "not finished" in (folder / f"shots-results/.cuspid-batch/{name}.json").read_text():
                children = (child for parent in parents for child in psutil.Process(parent.pid).children())
                return next((child for child in children if child.cmdline()[-1:] == [name]), None)

    return until(find)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
