"""Whole commands under real faults, and run twice."""

import json
import os
import signal
import subprocess
import sys

import pytest

from cuspid import cli
from cuspid.jobs import SAMPLE
from tests.support import faults

COMMAND = [sys.executable, "-m", "cuspid"]


def whitening(given, out):
    """The quickest command that writes a whole result."""
    return ["restore", str(given), "--shade=3", "-o", str(out), "--texture-size=512"]


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGTERM])
def test_a_command_that_is_stopped_while_it_writes_leaves_the_last_result(sample_result, result_copy, sign):
    before, hidden = faults.snapshot(result_copy), set(result_copy.glob(".*"))
    command = [*COMMAND, *whitening(sample_result, result_copy), "--progress=json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stdout if json.loads(line)["step"] == "Drawing previews")
        run.send_signal(sign)
        messages = run.communicate()[1]
    assert faults.snapshot(result_copy) == before
    if sign == signal.SIGTERM:
        assert (run.returncode, messages) == (1, "cuspid: cancelled\n") and set(result_copy.glob(".*")) == hidden


@pytest.mark.parametrize("room", [1000, 1_000_000])
def test_a_full_disk_gets_one_line_and_leaves_the_last_result(sample_result, result_copy, capsys, room):
    before = faults.snapshot(result_copy)
    with faults.write_limit(room):
        assert cli.main(whitening(sample_result, result_copy)) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{result_copy}: " in line and "free some space" in line and faults.snapshot(result_copy) == before


def test_the_same_photos_give_the_same_bytes_in_any_order_and_any_run(sample_result, tmp_path):
    photos = sorted(SAMPLE.iterdir(), reverse=True)
    command = [*COMMAND, "fit", *photos, "-o", tmp_path, "--texture-size=512"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "12345"}, check=True)
    ours, theirs = faults.snapshot(tmp_path), faults.snapshot(sample_result)
    assert ours.keys() == theirs.keys() and [name for name in ours if ours[name] != theirs[name]] == []
