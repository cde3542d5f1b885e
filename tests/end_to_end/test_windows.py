"""The Windows zip, installed into Windows' Blender under Wine. `build.py test` runs this file only if it is named."""

import json
import shutil
from pathlib import PureWindowsPath

import numpy as np
import pytest
from PIL import Image

import build
from benchmarks.savers import SAVERS
from cuspid import api
from cuspid.jobs import SAMPLE
from tests.support import filmed, wine

PROJECT = PureWindowsPath("C:/prójet 歯")
FRAMES = [1001, 1002, 1003]
MAX_PATH = 260
"""Windows refuses a path of this length, unless it is set up for longer ones. Wine does not."""

INSTALL = """
import sys, bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
bpy.context.scene.cuspid.texture_size = "512"
bpy.ops.cuspid.add_sample()
bpy.ops.cuspid.reconstruct()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2])
"""

START = """
import json, os, sys, bpy
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.cuspid")
from bl_ext.user_default.cuspid import core, teeth_addon
bpy.ops.wm.open_mainfile(filepath=os.path.abspath("mouth.blend"))
scene = bpy.context.scene
def answer(value):
    print("\\nanswer:", json.dumps(value))
"""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with wine.started(tmp_path_factory.mktemp("wine")) as running:
        yield running
    shutil.rmtree(running.prefix)


@pytest.fixture(scope="module")
def project(windows):
    """The folder PROJECT, with a `mouth.blend` in which the installed zip has reconstructed the sample."""
    folder = windows.prefix / "drive_c" / PROJECT.name
    extension = build.make_zip("windows-x64", folder)
    done = windows.run("-c", INSTALL, str(PROJECT / extension.name), str(PROJECT / "mouth.blend"), cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture
def blender(windows, project):
    """Run a script in a new Blender that has opened `mouth.blend`, and return what the script passes to `answer`."""

    def run(script, *arguments):
        done = windows.run("-c", START + script, *arguments, cwd=project)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout.rpartition("answer:")[2].splitlines()[0])

    return run


def test_the_sample_is_reconstructed(blender):
    script = """
teeth = sum("fdi" in each for each in scene.objects)
statuses = [photo.status for photo in scene.cuspid.photos]
answer([sys.platform, teeth, statuses, bpy.data.images["teeth_colour.jpg"].size[0]])
"""
    assert blender(script) == ["win32", 28, ["FITTED"] * 3, 512]


def test_a_sequence_by_a_relative_path_is_keyed_on_its_own_frames(blender, project):
    (project / "plate").mkdir()
    for frame in FRAMES:
        Image.fromarray(filmed.picture(frame)).save(project / "plate" / f"plate.{frame}.png")
    script = """
bpy.ops.cuspid.add_footage(filepath=sys.argv[1])
scene.cuspid.footage.clip.filepath = sys.argv[1]
scene.cuspid.footage.output = r"//tracks\\shot"
bpy.ops.cuspid.track()
curves = scene.objects["Cuspid Rig"].animation_data.action.fcurves
answer(sorted({key.co.x for curve in curves for key in curve.keyframe_points}))
"""
    assert blender(script, r"//plate\plate.1001.png") == FRAMES
    assert list(api.read_result(project / "tracks" / "shot").track.moments) == FRAMES


def test_exported_textures_keep_their_extensions(blender, project):
    script = """
answer([list(bpy.ops.cuspid.export(filepath=path)) for path in sys.argv[1:]])
"""
    assert blender(script, r"//exports\mouth.usda", r"//exports\mouth.glb") == [["FINISHED"]] * 2
    textures = {file.name for file in (project / "exports" / "mouth_textures").iterdir()}
    parts, kinds = ("teeth", "gums", "tongue", "lining"), ("colour", "normal", "roughness")
    assert textures == {"teeth_translucency.jpg", *(f"{part}_{kind}.jpg" for part in parts for kind in kinds)}
    assert all(f"mouth_textures/{name}@" in (project / "exports" / "mouth.usda").read_text() for name in textures)
    assert (project / "exports" / "mouth.glb").read_bytes().count(b'"image/') == len(textures)


def test_an_exr_by_a_relative_path_is_read_in_the_space_that_the_sidebar_names(blender, project):
    (project / "aces").mkdir()
    front = np.asarray(Image.open(SAMPLE / "front.jpg").reduce(2))
    SAVERS["EXR, ACEScg"].save(project / "aces" / "front", front)
    script = """
scene.cuspid.photos.clear()
bpy.ops.cuspid.add_photos(directory=os.path.abspath("aces"), files=[{"name": "front.exr"}])
bpy.data.images.load(os.path.abspath("aces/front.exr")).filepath = sys.argv[1]
scene.cuspid.colour_space = "ACEScg"
scene.cuspid.output = "//from-aces"
answer(list(bpy.ops.cuspid.reconstruct()))
"""
    assert blender(script, r"//aces\front.exr") == ["FINISHED"]
    read = np.asarray(Image.open(project / "from-aces" / "backgrounds" / "front.jpg"))
    assert np.abs(read - front.astype(float)).mean() < 1.5


def test_the_command_expands_wildcards_and_fits_into_a_long_path(blender, project):
    (project / "photos").mkdir()
    for name in ("front", "left"):
        Image.open(SAMPLE / f"{name}.jpg").reduce(2).save(project / "photos" / f"{name}.jpg")
    Image.open(SAMPLE / "right.jpg").save(project / "photos" / "right.png")
    output = PROJECT / ("o" * (200 - len(str(PROJECT)) - 1))
    script = """
paths = []
def note(event, values):
    if event in ("open", "os.mkdir", "os.rename"):
        paths.extend(os.fspath(value) for value in values[:2] if isinstance(value, (str, os.PathLike)))
sys.addaudithook(note)
answer([[core.cli.main(sys.argv[1:]) for again in range(2)], max(paths, key=len)])
"""
    codes, longest = blender(script, "fit", r"photos\*.jpg", "-o", str(output), "--texture-size=512")
    assert codes == [0, 0]
    assert [view.name for view in api.read_result(project / output.name).fitted_views] == ["front", "left"]
    assert longest.startswith(str(output)) and len(longest) < MAX_PATH


@pytest.mark.parametrize("output", [r"Q:\out", r"C:\read-only\out"], ids=["absent drive", "no permission"])
def test_an_output_that_cannot_be_written_is_refused_in_one_line(windows, blender, output):
    (windows.prefix / "drive_c" / "read-only").mkdir(0o555, exist_ok=True)
    script = """
import contextlib, io
def refusal(*arguments):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        return teeth_addon.command.main(list(arguments)), said.getvalue()
answer([refusal("demo", "-o", sys.argv[1]), refusal("deliver", "--export", sys.argv[1] + ".glb")])
"""
    for code, said in blender(script, output):
        assert code == 2 and said.startswith(f"cuspid: {output[:3]}") and said.count("\n") == 1


def test_a_share_is_not_taken_for_a_folder_beside_the_blend(windows, blender, project, tmp_path):
    windows.share("jobs", tmp_path)
    assert blender("answer(teeth_addon.command.main(sys.argv[1:]))", "deliver", "--export", "//server/jobs/a.stl") == 0
    assert (tmp_path / "a.stl").is_file() and not (project / "server").exists()
