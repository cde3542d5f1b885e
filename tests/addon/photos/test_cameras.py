"""A render through each view's camera, against the result's own label images."""

from dataclasses import replace
from io import BytesIO

import bpy
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from cuspid import api
from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import rigid
from cuspid.render.labels import label_image
from cuspid.result.reading import write_state

CAMERAS = {
    "portrait, off centre, on its side": ((300, 520), (1900, 1900, 90, 330), 0, np.pi / 2, False),
    "mirrored, with tall pixels": ((520, 260), (2100, 1700, 300, 100), 0, 0.2, True),
    "distorted": ((480, 360), (1800, 1790, 200, 190), np.array([4, -20, 0.02, -0.01, 0]), 0, False),
}
"""The size; fx, fy, cx and cy; the distortion; the roll; and whether it is mirrored."""


def rendered(scene, path, fdi=None):
    """The teeth's numbers, or one tooth in white."""
    for each in scene.objects:
        each.color = (*3 * [each.get("fdi", 0) / 255 if fdi is None else each.get("fdi") == fdi], 1)
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return np.asarray(Image.open(path))[..., 0]


def show_colours(scene):
    soft = scene.cuspid.mouth.cuspid_soft
    soft.tongue = soft.lining = soft.saliva = False  # Labels know nothing of them.
    numbered = bpy.context.view_layer.material_override = bpy.data.materials.new("Numbers")
    if numbered.node_tree is None:
        numbered.use_nodes = True
    tree, render = numbered.node_tree, scene.render
    tree.links.new(tree.nodes.new("ShaderNodeObjectInfo").outputs["Color"], tree.nodes["Material Output"].inputs[0])
    render.engine, render.dither_intensity, scene.view_settings.view_transform = "CYCLES", 0, "Raw"
    render.use_simplify, render.simplify_subdivision_render = True, 0
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 1, False, 0.01


def worst_px(shown, wanted):
    """The farthest that a pixel of either region is from the other."""
    return max(ndimage.distance_transform_edt(~a)[b].max() for a, b in ((shown, wanted), (wanted, shown)))


def test_a_distorted_photo_is_small_until_it_is_looked_at(scene, addon, result_copy, monkeypatch):
    monkeypatch.setattr(addon.scene.cameras, "UNDISTORTED_PIXELS", 1e5)
    result = api.read_result(result_copy, textures=False)
    view = replace(result.views[0], camera=replace(result.views[0].camera, distortion=np.array([3.0, 0, 0, 0, 0])))
    write_state(replace(result, views=[view]), result_copy)
    bpy.ops.cuspid.open_result(directory=str(result_copy))

    def background():
        return Image.open(BytesIO(bpy.data.cameras["View front"].background_images[0].image.packed_file.data))

    small = background()
    bpy.ops.cuspid.look_through(view="front")
    assert background().size == view.size == (2 * small.width, 2 * small.height)
    assert np.abs(np.asarray(background().reduce(2), float) - np.asarray(small)).mean() < 2


@pytest.mark.parametrize("kind", CAMERAS)
def test_a_render_lands_within_a_pixel_of_the_labels(scene, sample_result, tmp_path, kind):
    result = api.read_result(sample_result, textures=False)
    size, (fx, fy, cx, cy), distortion, roll, mirrored = CAMERAS[kind]
    turn = np.diag([-1 if mirrored else 1, 1, 1, 1]) @ rigid(np.array([0, 0, roll]), np.zeros(3))
    poses = {row: turn @ pose for row, pose in result.views[0].camera.camera_from_row.items()}
    camera = Camera(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]]), distortion + np.zeros(5), poses)
    view = replace(result.views[0], size=size, camera=camera)
    write_state(replace(result, views=[view, result.views[1]]), tmp_path)
    labels = label_image(result.mouth, view, None)

    bpy.ops.cuspid.open_result(directory=str(tmp_path))
    bpy.ops.cuspid.look_through(view=view.name)
    show_colours(scene)
    if not camera.distortion.any():
        numbers = rendered(scene, tmp_path / "numbers.png")
        assert (numbers == labels)[labels > 0].mean() > 0.99
        assert max(worst_px(numbers == fdi, labels == fdi) for fdi in (13, 11, 23, 31, 43)) <= 1
        return
    pinhole = label_image(result.mouth, replace(view, camera=replace(camera, distortion=np.zeros(5))), None)
    assert worst_px(pinhole == 23, labels == 23) > 3
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    scene = bpy.context.scene
    for fdi in (13, 23):
        assert worst_px(rendered(scene, tmp_path / "tooth.png", fdi) > 127, labels == fdi) <= 1
    scene.camera = scene.camera.copy()
    scene.collection.objects.link(scene.camera)
    del scene.camera["cuspid_lens_id"]
    assert worst_px(rendered(scene, tmp_path / "another camera.png", 23) > 127, pinhole == 23) <= 1
