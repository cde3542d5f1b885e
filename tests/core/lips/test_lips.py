"""`cuspid lips`, and what becomes of lips in later work."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image

from cuspid import api, cli
from cuspid.geometry.cameras import pixel_grid
from cuspid.render.visibility import MouthCaster
from tests.support import filmed

FRAMES, SHUT, FINGER, DAMAGED = range(1001, 1009), 1003, 1005, 1007
TEETH, CHEEK = (200, 332), (200, 420)


def picture(frame):
    pixels = filmed.picture(frame, shut=frame == SHUT)
    if frame == FINGER:
        x, y = at(frame, TEETH)
        for width, light in ((52, 0.7), (44, 0.85), (30, 1.0)):
            cv2.line(pixels, (x, y - 30), (x + 20, y + 200), np.multiply((215, 165, 140), light), width, cv2.LINE_AA)
    return pixels


def at(frame, point):
    return np.rint(filmed.motion(frame) @ [*point, 1]).astype(int).tolist()


@pytest.fixture(scope="module")
def plate(tmp_path_factory):
    folder = filmed.write_sequence(tmp_path_factory.mktemp("plate"), {frame: picture(frame) for frame in FRAMES})
    (folder / f"plate_v2.{DAMAGED}.jpg").write_bytes(b"cut short")
    return folder


@pytest.fixture(scope="module")
def found(plate, sample_result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lips") / "résultat"
    api.track(plate, folder, mouth=api.read_result(sample_result, textures=False), movie=False)
    assert cli.main(["lips", str(plate), "-o", str(folder), "--no-movie"]) == 0
    return folder


def matte(folder, frame):
    return np.asarray(Image.open(folder / "mattes" / f"{frame:06d}.png"))


def depth(folder, frame):
    return oiio.ImageBuf(str(folder / "depth" / f"{frame:06d}.exr")).get_pixels()


def clearance_mm(folder, frame):
    result, pixels = api.read_result(folder), pixel_grid(*filmed.SIZE)[::3, ::3]
    track, ours = result.track, depth(folder, frame)[::3, ::3, 0]
    behind = MouthCaster(result.mouth).see(track.view(frame).camera, pixels)[1]
    return (behind * track.camera.rays(pixels)[..., 2] - ours)[ours > 0].min()


def test_every_frame_has_a_matte_and_a_depth_map_of_the_plates_size(found):
    views = json.loads((found / "result.json").read_text())["views"]
    assert [view["frame"] for view in views] == list(FRAMES)
    assert (views[SHUT - FRAMES[0]]["lips"], views[DAMAGED - FRAMES[0]]["lips"]) == ("estimated", "held")
    for frame in FRAMES:
        hides, z = matte(found, frame), depth(found, frame)
        assert (hides.shape, hides.dtype, z.shape) == (filmed.SIZE[::-1], np.uint8, (*filmed.SIZE[::-1], 1))
        assert ((z[..., 0] > 0) == (hides > 127)).all() and not hides[:100].any()
        assert hides[*at(frame, CHEEK)[::-1]] == 255
    assert 0 < clearance_mm(found, FRAMES[0]) < 6


def test_the_matte_is_open_on_the_teeth_but_not_behind_shut_lips_or_a_finger(found):
    hidden = {frame: matte(found, frame)[*at(frame, TEETH)[::-1]] for frame in FRAMES if frame != DAMAGED}
    assert hidden == {frame: 255 * (frame in (SHUT, FINGER)) for frame in hidden}
    assert matte(found, FINGER)[*at(FINGER, (TEETH[0] - 45, TEETH[1]))[::-1]] == 0
    areas = {frame: lips.opening(filmed.SIZE).sum() for frame, lips in api.read_result(found).track.lips.items()}
    assert areas[SHUT] < 0.001 * areas[FRAMES[0]]


def test_the_matte_moves_with_the_face_and_has_a_soft_edge(found):
    lips, flags = api.read_result(found).track.lips, cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    first, *others = (
        cv2.warpAffine(lips[n].opening(filmed.SIZE), filmed.motion(n), filmed.SIZE, flags=flags) / 255
        for n in (1001, 1002, 1004, 1008)
    )
    assert max(np.abs(other - first).sum() for other in others) < 0.03 * first.sum()
    assert 0.02 < np.count_nonzero(matte(found, 1001) % 255) / first.sum() < 0.3


def test_other_teeth_keep_the_mattes_and_stay_behind_the_surface(found, tmp_path):
    result = api.read_result(found)
    teeth = {
        n: replace(tooth, vertices=tooth.vertices - [0, 9 * (n == 13), 0]) for n, tooth in result.mouth.teeth.items()
    }
    fangs = replace(result, mouth=replace(result.mouth, teeth=teeth), track=None)
    api.write_result(api.drive(fangs, result), tmp_path)
    assert api.read_result(tmp_path).track.lips[1002].png == result.track.lips[1002].png
    assert clearance_mm(tmp_path, SHUT) > 0 and (depth(tmp_path, SHUT) < depth(found, SHUT) - 2).any()


def test_restoring_and_baking_keep_the_lips(found):
    result = api.read_result(found)
    for later in (api.restore(result, shade=1, texture_size=None), api.bake_textures(result, size=64)):
        assert later.track.lips == result.track.lips != {}


def test_tracking_a_range_again_finds_its_lips_again_and_keeps_the_rest(found, plate, tmp_path):
    folder = shutil.copytree(found, tmp_path / "again")
    changed = shutil.copytree(plate, tmp_path / "changed")
    api.write_result(
        replace(r := api.read_result(folder), track=replace(r.track, clip=str(next(iter(sorted(changed.iterdir())))))),
        folder,
    )
    filmed.write_sequence(changed, {SHUT: filmed.picture(SHUT)})
    api.track(changed, folder, frames=range(1002, 1005), movie=False)
    assert matte(folder, SHUT)[*at(SHUT, TEETH)[::-1]] == 0
    assert (matte(folder, FINGER) == matte(found, FINGER)).all()


def test_without_a_track_it_tracks_first_and_a_rigid_face_is_held(tmp_path):
    short = filmed.write_sequence(tmp_path / "short", {frame: filmed.picture(frame) for frame in (1, 2)})
    lips = api.lips(short, tmp_path / "out", texture_size=None).track.lips
    assert {frame: each.held for frame, each in lips.items()} == {1: True, 2: True}, "this face does not deform"
    assert {"overlay.mp4", "mouth.glb", "depth", "mattes"} <= {path.name for path in (tmp_path / "out").iterdir()}


@pytest.mark.parametrize(("fault", "said"), [("untracked", "no track"), ("size", "another size"), ("other", "no open")])
def test_a_track_that_is_not_this_clips_is_refused(found, sample_result, tmp_path, capsys, monkeypatch, fault, said):
    monkeypatch.setattr("cuspid.result.clip.matches", lambda *_: True)  # A fingerprint may refuse these frames sooner.
    pictures = {n: filmed.picture(n, shut=True)[: 400 if fault == "size" else None] for n in FRAMES[:2]}
    clip, given = filmed.write_sequence(tmp_path / "clip", pictures), sample_result if fault == "untracked" else found
    assert cli.main(["lips", str(clip), "--track", str(given), "-o", str(tmp_path / "out")]) == 2
    assert said in capsys.readouterr().err and not (tmp_path / "out" / "result.json").exists()


def test_damaged_lips_are_refused(found, tmp_path):
    state = shutil.copytree(found, tmp_path / "copy") / "state" / "lips.npz"
    state.write_bytes(state.read_bytes()[:-200])
    with pytest.raises(api.InputError, match=r"lips\.npz"):
        api.read_result(tmp_path / "copy")
