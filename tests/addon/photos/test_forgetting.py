"""Remove All Trace of Photos, judged by the bytes of the .blend that is then saved."""

import json
import shutil

import bpy
import numpy as np
import pytest

from cuspid.jobs import SAMPLE
from tests.support import filmed
from tests.support.characters import tooth, world

ops = bpy.ops.cuspid
PRIVATE = [b"Jane Doe", b"Jane_Doe", b"janedoe", b"plate_v2"]


def test_nothing_of_the_photos_or_the_footage_is_left_and_the_mouth_still_works(addon, scene, tmp_path):
    (home := tmp_path / "Jane Doe").mkdir()
    for name in ("front", "left"):
        shutil.copy(SAMPLE / f"{name}.jpg", home / f"{name} of janedoe.jpg")
    (home / "broken janedoe.jpg").touch()
    settings = scene.cuspid
    ops.add_photos(directory=str(home))
    settings.output, settings.photos[2].mirror = str(home / "out"), "UNMIRRORED"
    settings.photos[2].colour_space = "sRGB"
    ops.reconstruct()
    ops.mask(view="left of janedoe", corners="0,0 9,0 0,9")
    bpy.data.images["front of janedoe.jpg"].pixels[:4] = 1, 0, 1, 1
    settings.active_photo = 2
    ops.remove_photo()
    ops.fit()  # This leaves an old camera, and an old copy of the photo that was painted on.
    bpy.ops.wm.save_as_mainfile(filepath=str(home / "teeth.blend"))
    ops.add_footage(filepath=str(filmed.write_sequence(home / "plate", {n: filmed.picture(n) for n in (1001, 1002)})))
    ops.track()
    ops.set_up_replacement()
    settings.footage.clip.filepath = "//plate/plate_v2.1001.jpg"  # The longer path's end stays in Blender's buffer.
    settings.mouth.cuspid_restore.shade, settings.mouth.cuspid_restore.output = 2, str(home / "whiter")
    ops.restore()
    ops.toggle_restoration()
    bpy.data.images.load(str(home / "front of janedoe.jpg")).use_fake_user = True
    ops.show_photo()
    settings.error = f"{home}: something went wrong"
    bpy.ops.wm.save_as_mainfile(filepath=str(home / "teeth.blend"), compress=False)
    pictures = [image.packed_file.data for image in bpy.data.images if image.packed_file and "janedoe" in image.name]
    pictures = [data[len(data) // 2 :][:64] for data in pictures]
    assert len(pictures) >= 3 and all(each in (home / "teeth.blend").read_bytes() for each in pictures)
    scene.frame_set(1002)
    before = world(tooth(41))

    ops.forget_photos()

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "clean.blend"), compress=False)
    content = (tmp_path / "clean.blend").read_bytes()
    assert not [content[i - 60 : i + 60] for each in (*PRIVATE, *pictures) if (i := content.find(each)) >= 0]
    assert b"fingerprint" not in content
    shutil.rmtree(home)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "clean.blend"))
    settings = bpy.context.scene.cuspid
    maps = "teeth_", "gums_", "tongue_", "lining_", "restored_"
    assert all(each.name.startswith(maps) for each in bpy.data.images if each.packed_file)
    assert not addon.scene.results.read(settings.mouth).mattes
    np.testing.assert_allclose(world(tooth(41)), before, atol=1e-6)
    settings.mouth.cuspid_delivery.jaw_open = 0.3
    assert np.linalg.norm(world(tooth(41)) - before, axis=1).min() > 0.01
    upper, settings.sliders.arch_width = world(tooth(16)), 4
    assert np.linalg.norm(world(tooth(16)) - upper, axis=1).min() > 0.001
    ops.export(filepath=str(tmp_path / "mouth.gltf"))
    assert len(list((tmp_path / "mouth_textures").glob("*.jpg"))) >= 4
    for operator in (ops.bake_textures, ops.sample_posterior, ops.refit, ops.reconstruct, ops.place_by_hand):
        with pytest.raises(RuntimeError, match=r"no photo|Add photos first"):
            operator()


def test_a_design_forgets_the_photo_of_its_reference(mouth, tmp_path):
    state = mouth.cuspid_design
    ops.add_treatment(kind="shade")
    state.chosen.shade_name, state.chosen.shade_reference, state.chosen.shade_photo = "BL2", "A2", "janedoe"
    state.applied = json.dumps(state.listed_design().to_json())
    ops.forget_photos()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False)
    assert b"janedoe" not in (tmp_path / "a.blend").read_bytes()
    assert state.listed_design() == state.applied_design() and state.chosen.shade_name == "BL2"


def test_the_file_browser_forgets_its_last_folder(addon, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    areas = [area for screen in bpy.data.screens for area in screen.areas if area.type == "FILE_BROWSER"]
    params = areas[0].spaces.active.params
    params.directory, params.filename = b"/patients/Jane Doe/", "janedoe.jpg"
    for is_private in (True, False):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False)
        assert [each in (tmp_path / "a.blend").read_bytes() for each in (b"Jane Doe", b"nedoe")] == [is_private] * 2
        ops.forget_photos()
