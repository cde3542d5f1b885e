"""Blender's paths, as Windows writes them too. tests/end_to_end/test_windows.py runs them on Windows' own Blender."""

import ast
from pathlib import Path

import bpy

from tests.support import filmed

BLENDERS_PATHS = {"filepath", "filepath_raw", "filepath_from_user", "directory", "tempdir", "output", "path"}


def test_paths_from_the_blend_may_have_been_written_on_windows(addon, scene, tmp_path):
    assert addon.state.paths.resolve_argument("//a") == "//a"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert addon.state.paths.on_disk("//é 歯\\a.jpg") == tmp_path / "é 歯" / "a.jpg"
    assert addon.state.paths.resolve_argument("--labels=//b") == f"--labels={tmp_path / 'b'}"


def test_a_sequence_with_a_windows_path_keeps_its_first_number(addon, scene, tmp_path):
    plate = filmed.write_sequence(tmp_path / "plate", dict(enumerate(filmed.counting(2), 1001)))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.cuspid.add_footage(filepath=str(plate))
    clip = scene.cuspid.footage.clip
    clip.filepath = "//plate\\plate_v2.1001.jpg"
    assert (clip.frame_start, addon.scene.plates.scene_offset(clip)) == (1001, 0)


def test_a_project_that_was_on_a_share_finds_its_photos_beside_the_blend(addon, scene, tmp_path):
    (tmp_path / "front.jpg").touch()
    scene.cuspid.photos.add().path = r"\\server\share\project\front.jpg"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    scene.cuspid.home = r"\\server\share\project"
    addon.state.paths.follow_move()
    assert scene.cuspid.photos[0].path == str(tmp_path / "front.jpg")


def test_blenders_paths_reach_pathlib_through_one_function_and_nothing_uses_tempfile(addon):
    for file in Path(addon.__file__).parent.rglob("*.py"):
        text = file.read_text("utf-8")
        assert "import tempfile" not in text and "from tempfile" not in text, file
        calls = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
        for call in (call for call in calls if ast.unparse(call.func) == "Path" and file.name != "paths.py"):
            assert not {node.attr for node in ast.walk(call) if isinstance(node, ast.Attribute)} & BLENDERS_PATHS, file
