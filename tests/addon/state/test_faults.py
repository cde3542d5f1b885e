"""In Blender: files that releases saved, damaged ones, users' own, a full disk, and jobs that are cut off."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
import psutil
import pytest

from cuspid import api, cli
from tests.support import faults, stored


@pytest.fixture
def second(tmp_path_factory):
    return stored.unpacked(tmp_path_factory.getbasetemp())


@pytest.fixture
def mouth(addon, second):
    bpy.ops.wm.open_mainfile(filepath=str(second / "mouth.blend"))
    return bpy.context.scene.cuspid.mouth


def deliver(addon, path):
    options = ["--blend"] if path.suffix == ".blend" else ["--export-frames", "1001", "1001", "--export"]
    return addon.command.main(["deliver", *options, str(path)])


def test_a_blend_of_the_first_release_opens_whole(addon, released):
    bpy.ops.wm.open_mainfile(filepath=str(released / "mouth.blend"))
    held, result = addon.scene.results.read(bpy.context.scene.cuspid.mouth), api.read_result(released / "result")
    assert held.mattes.keys() == result.mattes.keys() and len(held.mouth.gums) == 2
    for fdi, vertices in result.mouth.tooth_vertices.items():
        assert np.allclose(held.mouth.teeth[fdi].vertices, vertices, atol=1e-3)
    assert bpy.data.images["teeth_colour.jpg"].size[0] == 512


def test_a_blend_of_the_second_release_opens_whole(addon, mouth, second):
    scene, result = bpy.context.scene, api.read_result(second / "result")
    held, hints = addon.scene.results.read(mouth), addon.scene.marks.sidebar_hints(scene).to_json()
    assert all(hints[key] == value for key, value in result.hints.to_json().items() if key != "footage")
    assert np.array_equal(held.heat_mm(11), result.heat_mm(11))
    assert np.allclose(held.mouth.teeth[11].vertices, result.mouth.teeth[11].vertices, atol=1e-3)
    assert held.track.moments.keys() == result.track.moments.keys() and mouth.cuspid_delivery.shade == -0.25
    heads = [
        scene.frame_set(n) or addon.state.parts.root(mouth).pose.bones["head"].location.copy() for n in (1001, 1004)
    ]
    assert heads[0] != heads[1]
    own, restored = (
        addon.state.parts.find(mouth, addon.state.parts.TOOTH, 11),
        addon.state.parts.find(mouth, "restored", "upper"),
    )
    assert (own.hide_render, restored.hide_render) == (True, False)
    bpy.ops.cuspid.toggle_restoration()
    assert (own.hide_render, restored.hide_render) == (False, True)


def test_a_blends_mouth_leaves_it_with_its_photos_and_textures(addon, mouth, second, tmp_path):
    addon.scene.results.write_folder(mouth, tmp_path / "out", textures=True)
    result = api.read_result(tmp_path / "out")
    assert result.textures.gums.colour.shape == (512, 512, 3) and result.photos["left"].pixels().std() > 10


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("record", lambda text: text.replace('"format": 1', '"format": 2'), "newer Cuspid"),
        ("record", lambda text: text[:5000], "damaged"),
        ("mattes", lambda text: text[:1001], "damaged"),
    ],
)
def test_a_newer_or_damaged_blend_is_refused(addon, mouth, name, change, words):
    setattr(mouth.cuspid, name, change(getattr(mouth.cuspid, name)))
    addon.scene.results.mark_changed(mouth)
    for operator in (bpy.ops.cuspid.bake_textures, bpy.ops.cuspid.toggle_heat_map):
        with pytest.raises(RuntimeError):
            operator()
        error = bpy.context.scene.cuspid.error
        assert error.startswith(f"{mouth.name}: ") and words in error and "; " in error
    bpy.context.scene.cuspid.error, bpy.context.scene.cuspid.sliders.overjet = "", 2
    assert bpy.context.scene.cuspid.error == error


@pytest.mark.parametrize("name", ["result.json", "textures/gums_normal.jpg", "backgrounds/left.jpg"])
def test_a_damaged_result_gets_the_same_words_everywhere(addon, scene, second, tmp_path, capsys, name):
    folder = shutil.copytree(second / "result", tmp_path / "result")
    (folder / name).write_bytes((folder / name).read_bytes()[:5000])
    with pytest.raises(RuntimeError):
        bpy.ops.cuspid.open_result(directory=str(folder))
    assert not scene.objects and scene.cuspid.error.startswith(f"{folder / name}: damaged")
    words = f"cuspid: {scene.cuspid.error}\n"
    assert (
        cli.main(["bake", str(folder), "-o", str(tmp_path / "out")]) == addon.command.main(["open", str(folder)]) == 2
    )
    assert capsys.readouterr().err == 2 * words


@pytest.mark.parametrize(("option", "name"), [("--blend", "a.blend"), ("--export", "a.fbx"), ("--render", "a.png")])
def test_no_option_overwrites_a_users_file(addon, scene, tmp_path, capsys, option, name):
    (tmp_path / name).write_text("theirs")
    assert addon.command.main(["demo", "-o", str(tmp_path / "out"), option, str(tmp_path / name)]) == 2
    assert f"{name}: was not written by Cuspid" in capsys.readouterr().err
    assert faults.snapshot(tmp_path) == {name: b"theirs"}


def test_a_script_overwrites_a_users_file_only_if_it_says_so(mouth, tmp_path):
    for operator, path in (
        (bpy.ops.cuspid.export, tmp_path / "a.stl"),
        (bpy.ops.cuspid.save_hints, tmp_path / "a.json"),
    ):
        path.write_text("theirs")
        with pytest.raises(RuntimeError, match="was not written by Cuspid"):
            operator(filepath=str(path))
        assert path.read_text() == "theirs"
        operator(filepath=str(path), check_existing=False)
        assert path.stat().st_size > 1000


@pytest.mark.parametrize("name", ["a.blend", "a.usdc"])
def test_what_blender_cuts_short_on_a_full_disk_does_not_replace_the_last_file(addon, mouth, tmp_path, capsys, name):
    bpy.ops.cuspid.discard_restoration()
    assert deliver(addon, tmp_path / name) == 0
    before = faults.snapshot(tmp_path)
    with faults.write_limit(len(before[name]) // 2):
        assert deliver(addon, tmp_path / name) == 1
    assert "free some space" in capsys.readouterr().err and faults.snapshot(tmp_path) == before


def test_the_open_blend_is_saved_in_place_unless_the_disk_is_full(addon, mouth, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "theirs.blend"))
    before, mouth.name = faults.snapshot(tmp_path), "Renamed"
    with faults.write_limit(1_000_000):
        assert deliver(addon, path) == 1
    assert faults.snapshot(tmp_path) == before and deliver(addon, path) == 0
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert bpy.context.scene.cuspid.mouth.name == "Renamed"


def test_relative_paths_hold_in_a_saved_blend(addon, scene, tmp_path):
    bpy.data.images.new("Theirs", 1, 1).filepath_raw = "//skin.png"
    bpy.data.images["Theirs"].use_fake_user, bpy.data.images["Theirs"].source = True, "FILE"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "head.blend"), relative_remap=False)
    addon.features.export.blend.save_blend(tmp_path / "shots" / "a.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shots" / "a.blend"))
    assert bpy.data.images["Theirs"].filepath_raw == "//../skin.png"


def test_opening_another_file_ends_the_job(addon, scene):
    job = addon.ui.jobs.Job(scene, lambda job: (command for command in [["demo", f"--output={job.folder}/out"]]))
    job.advance(wait=False)
    child = job._child
    bpy.ops.wm.read_homefile(use_empty=True)
    assert child.returncode == -signal.SIGKILL and addon.ui.jobs.Job.running is None


WORK = """
import runpy, sys, time
import bpy
addon = runpy.run_path(sys.argv[1])["enable"]().teeth_addon
job = addon.ui.jobs.Job(bpy.context.scene, lambda job: (command for command in [["demo", f"--output={sys.argv[2]}"]]))
job.advance(wait=False)
print("child", job._child.pid, flush=True)
time.sleep(60)
"""


def test_killing_blender_ends_the_job(addon, tmp_path):
    command = [sys.executable, "-c", WORK, Path(addon.__file__).with_name("__main__.py"), tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as blender:
        child = psutil.Process(int(next(line for line in blender.stdout if line.startswith("child")).split()[1]))
        blender.kill()
    with suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    assert not (tmp_path / "out").exists()
