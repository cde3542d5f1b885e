"""Batches on a real Dask scheduler and two workers, all on loopback."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

from cuspid.batch import cluster
from tests.support.batches import at_work, is_gone, quick, run, start, summary, until, write_shots

LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path_factory):
    """The scheduler's address, its process, and the workers'."""
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def launch(log, *arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=folder, stderr=stack.enter_context((folder / log).open("w")))
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def address():
            with suppress(OSError, ValueError):
                return json.loads((folder / "scheduler.json").read_text())["address"]

        scheduler = launch("scheduler.log", "scheduler", "--port=0", "--scheduler-file=scheduler.json")
        options = ["worker", until(address), "--nthreads=1", "--no-nanny", f"--local-directory={folder}"]
        workers = [launch(f"{i}.log", *options) for i in range(2)]
        until(lambda: all("Registered to" in (folder / f"{i}.log").read_text() for i in range(2)))
        sockets = [each for process in (scheduler, *workers) for each in psutil.Process(process.pid).net_connections()]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        yield address(), scheduler, workers


def test_a_cluster_outlives_a_worker_and_stops_with_its_batch(dask, tmp_path, capsys):
    address, scheduler, workers = dask
    after = {"name": "after", "command": "bake", "input": "@a"}
    file = write_shots(tmp_path, quick(tmp_path, "a"), quick(tmp_path, "b"), after)
    with ThreadPoolExecutor(1) as pool:
        code = pool.submit(run, file, "--scheduler", address)
        orphan, other = (at_work(tmp_path, name, workers) for name in "ab")
        (survivor,) = [worker for worker in workers if worker.pid != orphan.ppid()]
        assert other.ppid() == survivor.pid
        orphan.parent().kill()
        until(lambda: is_gone(orphan))
        assert at_work(tmp_path, "a", [survivor]).pid != orphan.pid
        assert code.result() == 1
    shots = summary(tmp_path)
    assert [(shot["status"], shot["exit_code"]) for shot in shots.values()] == [("done", 0), ("done", 0), ("failed", 2)]
    assert shots["after"]["messages"][0].startswith("shots-results/a: holds no result.json")
    assert json.loads((tmp_path / "shots-results/a/discovered.json").read_text())

    # What a cluster did counts here too.
    write_shots(tmp_path, quick(tmp_path, "a"))
    assert run(file) == 0 and summary(tmp_path)["a"]["skipped"]

    for name, lost in (("c", None), ("d", scheduler)):
        with start(write_shots(tmp_path, quick(tmp_path, name)), "--scheduler", address) as batch:
            (process := at_work(tmp_path, name, [survivor])).suspend()
            (lost or batch).kill()
            until(lambda process=process: is_gone(process))
            said = batch.stderr.read()
    assert batch.returncode == 1 and said == "cuspid: lost the Dask scheduler; run the batch again to go on\n"


@pytest.mark.parametrize(
    ("kind", "words"),
    [("shut", "no Dask scheduler answers"), ("silent", "no Dask scheduler answers"), ("typo", "Dask cannot use it")],
)
def test_an_unreachable_scheduler_gets_one_line(kind, words, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if kind == "silent":
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}{'x' * (kind == 'typo')}"
        assert run(write_shots(tmp_path, quick(tmp_path, "a")), "--scheduler", address) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert f"{address}: {words}" in line
    assert not (tmp_path / "shots-results").exists()


def test_a_missing_extra_gets_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert run(write_shots(tmp_path, quick(tmp_path, "a")), "--scheduler", "unused") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert 'pip install ".[dask]"' in line
