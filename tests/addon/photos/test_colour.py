"""Plates, colour spaces and awkward paths in the sidebar and in `blender --command`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import PyOpenColorIO as ocio
import pytest

from benchmarks.savers import SAVERS, SECRET
from cuspid.jobs import SAMPLE
from cuspid.media.photo import read_srgb

FRONT = read_srgb(SAMPLE / "front.jpg")
SMALL = FRONT[::20, ::20]


@pytest.fixture
def gather(addon, scene):
    return lambda **options: addon.scene.marks.sidebar_hints(scene, **options)


def add(folder, *names):
    bpy.ops.cuspid.add_photos(directory=str(folder), files=[{"name": name} for name in names])


def test_the_chooser_lists_the_scenes_spaces_first_and_each_space_once(addon, scene):
    listed = [name for name, _ in addon.blender.colour_spaces.search_spaces(scene.cuspid, bpy.context, "")]
    assert listed.index("AgX Log") < listed.index("Cineon")
    assert listed.count("ACEScg") == 1 and "Linear Rec.709 (sRGB)" not in listed


def test_a_photos_row_comes_before_its_image_and_that_before_the_space_for_all(scene, gather, tmp_path):
    files = [SAVERS["EXR"].save(tmp_path / name, SMALL) for name in "abc"] + [SAVERS["PNG"].save(tmp_path / "d", SMALL)]
    add(tmp_path)
    images = [bpy.data.images.load(str(file)) for file in files]
    assert gather().to_json() == type(gather())().to_json()
    scene.cuspid.colour_space, scene.cuspid.photos["a.exr"].colour_space = "ACEScg", "AgX Log"
    images[0].colorspace_settings.name = images[1].colorspace_settings.name = "Linear Rec.2020"
    assert [gather().space_of(name).name for name in "abcd"] == ["AgX Log", "Linear Rec.2020", "ACEScg", ""]
    files[2].unlink()
    assert not gather().space_of("c")


def test_an_unknown_space_is_refused_in_the_sidebar_with_near_names(scene, tmp_path):
    SAVERS["EXR"].save(tmp_path / "a", SMALL)
    add(tmp_path)
    scene.cuspid.colour_space = "agx logg"
    with pytest.raises(RuntimeError, match='try "AgX Log"'):
        bpy.ops.cuspid.reconstruct()


@pytest.mark.parametrize(("saved", "shown"), [("DPX, video", "sRGB"), ("EXR, ACES by its header", "ACES2065-1")])
def test_a_dropped_sequence_is_footage_and_is_shown_as_its_header_says(scene, gather, tmp_path, saved, shown):
    files = [SAVERS[saved].save(tmp_path / f"plate.{1001 + i}", SMALL) for i in range(16)]
    add(tmp_path, files[3].name)
    footage = scene.cuspid.footage
    assert not scene.cuspid.photos and footage.clip.colorspace_settings.name == shown
    footage.clip.colorspace_settings.name = "Filmic Log"
    assert gather(photos=False).colour_space == "Filmic Log"
    footage.colour_space = "ACEScg"
    assert gather(photos=False).colour_space == footage.clip.colorspace_settings.name == "ACEScg"
    add(tmp_path, files[0].name, files[9].name)
    assert len(scene.cuspid.photos) == 2


def test_a_log_dpx_is_left_to_its_header_although_blender_calls_it_linear(scene, gather, tmp_path):
    bpy.ops.cuspid.add_footage(filepath=str(SAVERS["DPX, Cineon log"].save(tmp_path / "plate.1", SMALL)))
    assert scene.cuspid.footage.clip.colorspace_settings.name == "Linear Rec.709"
    assert gather(photos=False).colour_space == ""


IN_A_STUDIO = """
import runpy, sys
import bpy
addon = runpy.run_path(sys.argv[1])["enable"]().teeth_addon
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2] + "/shot.blend")
options = "--colour-space=House Log", "--texture-size=512", "--blend=//teeth.blend", "--export=//teeth.glb"
assert addon.command.main(["fit", "//photos é 歯", "-o", "//out", *options]) == 0
assert bpy.context.scene.cuspid.colour_space == "House Log"
assert bpy.data.images["teeth_colour.jpg"].colorspace_settings.name.startswith("sRGB")
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2] + "/plain.blend", compress=False)
addon.unregister()
"""


def test_a_studios_own_space_under_its_aces_configuration_gives_the_photo_back_and_leaks_nothing(tmp_path):
    config = ocio.Config.CreateFromFile("ocio://studio-config-latest")
    config.addColorSpace(ocio.ColorSpace(name="House Log", toReference=ocio.BuiltinTransform("ACEScct_to_ACES2065-1")))
    (tmp_path / "house.ocio").write_text(config.serialize())
    (photos := tmp_path / "photos é 歯").mkdir()
    SAVERS["16-bit TIFF, ACEScct"].save(photos / "front", FRONT)
    SAVERS["JPEG on its side"].save(photos / "left", read_srgb(SAMPLE / "left.jpg"))
    command = sys.executable, "-c", IN_A_STUDIO, Path(__file__).parents[3] / "teeth_addon" / "__main__.py", tmp_path
    subprocess.run(command, env=os.environ | {"OCIO": str(tmp_path / "house.ocio")}, check=True)

    assert np.abs(read_srgb(tmp_path / "out/backgrounds/front.jpg") - FRONT.astype(float)).mean() < 1
    hints = json.loads((tmp_path / "out/result.json").read_text())["hints"]
    assert (hints["colour_spaces"], hints["ocio"]) == ({"left": ""}, str(tmp_path / "house.ocio"))
    for file in (tmp_path / "plain.blend", tmp_path / "teeth.glb"):
        assert not any(mark in file.read_bytes() for mark in (SECRET.encode(), b"Exif\0\0", b"xmpmeta"))
