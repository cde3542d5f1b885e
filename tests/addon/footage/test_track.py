"""Track in the sidebar, in real Blender."""

import shutil
import struct
from fractions import Fraction

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from PIL import Image

from cuspid import api
from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import apply
from cuspid.media.footage import open_footage
from tests.support import filmed

FRAMES = [*range(1001, 1006), *range(1007, 1011)]


@pytest.fixture
def shot(scene, sample_result, tmp_path):
    plate = filmed.write_sequence(tmp_path / "plate", {n: filmed.picture(n, shut=n == 1004) for n in FRAMES})
    bpy.ops.cuspid.open_result(directory=str(sample_result))
    bpy.ops.cuspid.add_footage(filepath=str(plate / "plate_v2.1003.jpg"))
    scene.cuspid.footage.output = str(tmp_path / "out")
    return scene


def rig():
    return bpy.data.objects["Cuspid Rig"]


def miss_px(scene, result, shift=0, size=filmed.SIZE):
    """Between where Blender's camera shows a vertex of each row, and where the result has it before distortion."""
    misses = []
    for number in result.track.moments:
        scene.frame_set(number + shift)
        for fdi, row in ((11, "upper"), (31, "lower")):
            tooth = next(each for each in scene.objects if each.get("fdi") == fdi)
            tooth.modifiers["Subdivision"].show_viewport = False
            tooth = tooth.evaluated_get(bpy.context.evaluated_depsgraph_get())
            x, y, _ = world_to_camera_view(scene, scene.camera, tooth.matrix_world @ tooth.data.vertices[0].co)
            point = apply(result.track.view(number).camera.camera_from_row[row], result.mouth.teeth[fdi].vertices[0])
            misses.append(Camera(result.track.K).project(point) + 0.5 - np.array([x, 1 - y]) * size)
    return np.abs(misses).max()


def test_a_fixed_camera_shows_the_rig_on_the_plate_and_a_range_keeps_other_keys(shot, tmp_path):
    settings = shot.cuspid.footage
    settings.set_scene = True
    rig().location, rig().scale = (1, 2, 3), (2, 2, 2)
    bpy.ops.cuspid.track()
    assert (shot.frame_start, shot.frame_end) == (1001, 1010)
    assert shot.camera.data.background_images[0].clip == settings.clip
    assert miss_px(shot, api.read_result(tmp_path / "out")) < 0.1
    confidence = {n: shot.frame_set(n) or rig()["confidence"] for n in (1003, 1004)}
    assert confidence[1003] > 0.3 > confidence[1004]

    jaw = rig().pose.bones["jaw"]
    for frame in (1002, 1008):
        jaw.rotation_euler.x = 0.3
        jaw.keyframe_insert("rotation_euler", frame=frame)
    settings.use_range, settings.start, settings.end, settings.output = True, 1007, 1009, ""
    bpy.ops.cuspid.track()
    assert [shot.frame_set(n) or jaw.rotation_euler.x > 0.2 for n in (1002, 1008)] == [True, False]


def test_the_shots_own_camera_clip_and_head_track_are_used(shot, tmp_path):
    settings = shot.cuspid.footage
    settings.clip.frame_start, settings.camera = 11, "SCENE"
    shot.render.resolution_x, shot.render.resolution_y, shot.render.pixel_aspect_x = *filmed.SIZE, 1.05
    bpy.ops.object.camera_add()
    shot.camera = camera = bpy.context.object
    camera.data.lens, camera.data.shift_x = 60, 0.03
    for frame in (11, 20):
        camera.location, camera.rotation_euler = (frame / 10, 0, 1), (1.5, 0, frame / 20)
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
    bpy.ops.object.empty_add(location=(0, 0, -0.3))
    settings.head, settings.head.parent = bpy.context.object, camera
    lens = settings.clip.tracking.camera
    lens.focal_length_pixels, lens.k1 = 60 / 36 * 480 / 1.05, -0.05
    settings.person = settings.clip.tracking.tracks.new(name="Nose", frame=2).name
    settings.clip.tracking.tracks[0].markers[0].co = Vector((0.5, 0.5))
    bpy.ops.cuspid.track()
    result = api.read_result(tmp_path / "out")
    assert shot.camera == camera
    assert miss_px(shot, result, shift=11 - 1001) < 0.1
    assert result.track.distortion == pytest.approx([-0.05, 0, 0, 0, 0], abs=1e-3)
    assert result.hints.footage.person == pytest.approx([1002, 200, 240])
    assert result.hints.footage.head[1005][:3, 3] == pytest.approx([0, 0, 300], abs=0.01)


def test_parting_the_rows_opens_only_the_keys_that_sculpted_teeth_need(shot):
    settings, jaw = shot.cuspid.footage, rig().pose.bones["jaw"]
    settings.use_range, settings.start, settings.end, settings.output = True, 1001, 1003, ""
    bpy.ops.cuspid.track()
    jaw.rotation_euler.x = 0.3
    jaw.keyframe_insert("rotation_euler", frame=1002)

    def openings():
        assert bpy.ops.cuspid.part_rows() == {"FINISHED"}
        return np.array([shot.frame_set(n) or jaw.rotation_euler.x for n in (1001, 1002)])

    before = openings()
    for vertex in next(each for each in shot.objects if each.get("fdi") == 14).data.vertices:
        vertex.co.z -= 0.005
    opened = openings() - before
    assert 0.02 < opened[0] < 0.1
    assert opened[1] == 0


def shown_by_blender(scene, clip, frames, folder):
    scene.render.resolution_x, scene.render.resolution_y = clip.size
    scene.view_settings.view_transform, scene.render.dither_intensity = "Standard", 0
    scene.sequence_editor_create().strips.new_clip("Plate", clip, 1, clip.frame_start).frame_final_duration = 1000
    scene.render.filepath = str(folder / "shown.png")
    for frame in frames:
        scene.frame_set(frame)
        bpy.ops.render.render(write_still=True)
        yield np.asarray(Image.open(folder / "shown.png").convert("RGB"))


@pytest.mark.parametrize("waver", [0.004, 0.03, 0.1])
@pytest.mark.parametrize("length", [1, 1.1])
def test_a_wavering_rate_is_read_as_blender_reads_it(scene, tmp_path, length, waver):
    ticks = 512 * np.r_[0, np.random.default_rng(0).normal(length, waver, 119).cumsum()]
    path = filmed.write_movie(tmp_path / "clip.mp4", filmed.counting(120), 30, ticks=ticks, clock=15360)
    assert open_footage(path).fps == pytest.approx(bpy.data.movieclips.load(str(path)).fps, rel=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_every_picture_of_a_varying_rate_is_on_blenders_frame(scene, tmp_path, seed):
    path = filmed.write_wavering(tmp_path, seed, 30)
    clip, footage = bpy.data.movieclips.load(str(path)), open_footage(path)
    ours = [filmed.count_of(pixels) for _, pixels in footage.frames(list(footage.sources))]
    shown = [*map(filmed.count_of, shown_by_blender(scene, clip, range(1, clip.frame_duration + 1), tmp_path))]
    assert footage.fps == pytest.approx(clip.fps, rel=1e-5)
    assert ours[: len(shown)] == shown
    # Blender 4.5 ends a Matroska file sooner, by the time that its sound's encoder took to start.
    assert len(ours) - len(shown) <= (1024 / 8000 * clip.fps + 1) * (path.suffix == ".mkv" and bpy.app.version < (5,))


@pytest.mark.parametrize(
    ("levels", "colour"),
    [
        (0, {}),
        (0, {"colorspace": 1, "color_range": 1}),
        (0, {"colorspace": 1, "color_range": 2}),
        (1, {"colorspace": 9, "pix_fmt": "yuv420p10le"}),
        (1, {"colorspace": 1, "pix_fmt": "yuv422p10le", "codec": "prores_ks"}),
    ],
)
def test_colours_are_those_that_blender_shows(scene, tmp_path, levels, colour):
    path = filmed.write_movie(tmp_path / "clip.mov", [filmed.picture(0)[300:396, 140:268]] * 2, **colour)
    shown = next(shown_by_blender(scene, bpy.data.movieclips.load(str(path)), [1], tmp_path))
    assert np.abs(next(open_footage(path).frames([1]))[1] - shown.astype(int)).max() <= levels


def test_a_track_that_counted_frames_at_another_rate_is_keyed_on_blenders(scene, sample_result, tmp_path):
    movie = filmed.write_movie(tmp_path / "clip.mp4", [filmed.picture(n) for n in range(3)])
    hints, mouth = api.Hints(footage=api.FootageHints(fps=48)), api.read_result(sample_result, textures=False)
    assert len(api.track(movie, tmp_path / "out", mouth=mouth, hints=hints, movie=False).track.moments) == 6
    bpy.ops.cuspid.open_result(directory=str(tmp_path / "out"))
    assert tuple(rig().animation_data.action.frame_range) == (1, 3)


@pytest.mark.parametrize("kind", ["varying rate", "upright phone", "sequence with a gap"])
def test_frames_are_those_that_blender_shows(scene, addon, tmp_path, kind):
    if kind == "sequence with a gap":
        path = filmed.write_sequence(tmp_path / "plate", dict(zip(FRAMES, filmed.counting(9), strict=True)))
    elif kind == "varying rate":
        path = filmed.write_movie(tmp_path / "clip.mp4", filmed.counting(9), 29.97, ticks=[0, 1, 2, 4, 5, 6, 9, 10, 11])
    else:
        filmed.turn_upright(path := filmed.write_movie(tmp_path / "clip.mp4", filmed.counting(9), 29.97))
    bpy.ops.cuspid.add_footage(filepath=str(path))
    clip, footage = scene.cuspid.footage.clip, open_footage(path)
    assert tuple(clip.size) == footage.size
    numbers = list(footage.sources)[: clip.frame_duration]
    shown = shown_by_blender(
        scene, clip, [number + addon.scene.plates.scene_offset(clip) for number in numbers], tmp_path
    )
    for (_, pixels), theirs in zip(footage.frames(numbers), shown, strict=True):
        assert np.mean((theirs > 127) != (pixels > 127)) < 0.02


def test_a_range_keeps_the_other_frames_of_a_relinked_clip_and_is_refused_on_another(addon, shot, tmp_path):
    settings = shot.cuspid.footage
    settings.output, settings.use_range, settings.start, settings.end = "", True, 1001, 1003
    bpy.ops.cuspid.track()
    copy = shutil.copytree(tmp_path / "plate", tmp_path / "copy")
    settings.clip.filepath, settings.start, settings.end = str(copy / "plate_v2.1001.jpg"), 1007, 1008
    bpy.ops.cuspid.track()
    assert list(addon.scene.results.read(shot.cuspid.mouth).track.moments) == [1001, 1002, 1003, 1007, 1008]

    record = shot.cuspid.mouth.cuspid.record
    filmed.write_sequence(copy, {n: np.roll(filmed.picture(n), 20, axis=1) for n in FRAMES})
    for settings.use_mouth, words in ((True, "reframed"), (False, "tick Keep the Teeth")):
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.cuspid.track()
    assert shot.cuspid.mouth.cuspid.record == record


def test_a_flipped_movie_with_wide_pixels_lines_up_in_the_camera_and_the_compositor(opened, tmp_path):
    squeezed = [np.asarray(Image.fromarray(filmed.picture(n)).resize((300, 480))) for n in range(2)]
    stored = [np.fliplr(pixels) for pixels in squeezed]
    movie = filmed.write_movie(tmp_path / "clip.mov", stored, sample_aspect_ratio=Fraction(4, 3))
    data = bytearray(movie.read_bytes())
    struct.pack_into(">i", data, data.index(b"tkhd") + 44, -65536)
    movie.write_bytes(data)
    bpy.ops.cuspid.add_footage(filepath=str(movie))
    settings, render = opened.cuspid.footage, opened.render
    settings.output, opened.cuspid_replacement.output = str(tmp_path / "out"), str(tmp_path / "layers")
    settings.person = settings.clip.tracking.tracks.new(name="Lips", frame=1).name
    settings.clip.tracking.tracks[0].markers[0].co = Vector((0.5, 0.7))  # Blender shows it upside down.
    bpy.ops.cuspid.track()
    result, background = api.read_result(tmp_path / "out"), opened.camera.data.background_images[0]
    assert result.hints.footage.person == pytest.approx([1, 150, 336])
    assert miss_px(opened, result, size=(300, 480)) < 0.1
    assert render.pixel_aspect_x / render.pixel_aspect_y == pytest.approx(4 / 3)
    assert (background.use_flip_x, background.use_flip_y, background.frame_method) == (False, True, "STRETCH")

    bpy.ops.cuspid.set_up_replacement()
    opened.frame_set(1)
    render.filepath = str(tmp_path / "frame.png")
    bpy.ops.render.render(write_still=True)
    difference = np.abs(np.asarray(Image.open(render.filepath))[..., :3].astype(int) - squeezed[0])
    assert difference.mean() < 4 and difference[320:360, 110:190].mean() < 12
    settings.camera = "SCENE"
    with pytest.raises(RuntimeError, match="mirrored in Blender"):
        bpy.ops.cuspid.track()
