"""From a folder as people hand it over to the result, against the same pictures as clean PNGs."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from benchmarks.files import colour_gaps, distance_mm
from benchmarks.savers import ALTERED, SAVERS, SECRET, by_pillow, private_tags, rolled
from cuspid import api, cli
from cuspid.detect import observe
from cuspid.detect.box import Box, box_around
from cuspid.detect.face import upright_odds
from cuspid.jobs import SAMPLE
from cuspid.media.photo import open_photo, read_srgb

PHOTOS = {name: read_srgb(SAMPLE / f"{name}.jpg") for name in ("front", "left", "right")}


def fit(out, *arguments):
    assert cli.main(["fit", *map(str, arguments), "-o", str(out), "--texture-size=512"]) == 0
    return api.read_result(out)


def agreement(labels, reference):
    return np.mean(labels[reference > 10] == reference[reference > 10])


def test_a_mixed_folder_gives_the_teeth_of_clean_pngs_and_none_of_its_metadata(tmp_path):
    clean, one, two, mattes = (tmp_path / name for name in ("clean", "day 1 é", "二日目", "mattes"))
    for folder in (clean, one, two, mattes):
        folder.mkdir()
    for name, pixels in PHOTOS.items():
        SAVERS["PNG"].save(clean / name, pixels)
    expected = fit(tmp_path / "expected", clean)
    labels = {name: np.asarray(Image.open(tmp_path / f"expected/labels/{name}.png")) for name in PHOTOS}

    SAVERS["EXR, ACEScg"].save(one / "IMG 1", PHOTOS["front"])
    SAVERS["JPEG on its side"].save(one / "左", PHOTOS["left"])
    ALTERED["greyscale"].save(two / "IMG 1", rolled(PHOTOS["right"], 135))
    for litter in (".DS_Store", "._左.JPG", "Thumbs.db", "左.xmp"):
        (one / litter).write_text(SECRET)
    Image.fromarray(labels["left"]).save(mattes / "左.png")
    result = fit(out := tmp_path / "out", two, one, "--colour-space", "ACEScg", "--labels", mattes)

    assert distance_mm(expected, result) < 0.12
    assert max(colour_gaps(expected, result)) < 4
    wanted = {
        "IMG 1": labels["front"],
        "IMG 1-2": rolled(labels["right"], 135, cv2.INTER_NEAREST),
        "左": labels["left"],
    }
    assert [view.name for view in result.fitted_views] == [view.name for view in result.views] == list(wanted)
    for view in result.views:
        with Image.open(out / f"labels/{view.name}.png") as found:
            assert found.size == open_photo(out / f"backgrounds/{view.name}.jpg").size == view.size
            assert agreement(np.asarray(found), wanted[view.name]) > 0.9
    assert json.loads((out / "result.json").read_text())["hints"]["colour_space"] == "ACEScg"
    for file in filter(lambda path: path.is_file(), out.rglob("*")):
        assert not any(mark in file.read_bytes() for mark in (SECRET.encode(), b"Exif\0\0", b"eXIf", b"xmpmeta")), file


def test_a_rig_of_portrait_and_upside_down_cameras_is_calibrated_as_its_pixels_are_stored(tmp_path, sample_result):
    expected = api.read_result(sample_result)
    views = {view.name: view for view in expected.views}
    lenses, images = [], []
    for i, (name, orientation, quarters) in enumerate([("front", 6, 1), ("left", 3, 2), ("right", 8, 3)]):
        stored = np.rot90(PHOTOS[name], quarters)
        by_pillow(tmp_path / f"{name}.png", stored, exif=private_tags(orientation), compress_level=1)
        camera = views[name].camera
        stored_from_upright = Rotation.from_euler("z", -90 * quarters, degrees=True)
        pose = camera.camera_from_row["upper"]
        x, y, z, w = (stored_from_upright * Rotation.from_matrix(pose[:3, :3])).as_quat()
        off_centre = stored_from_upright.apply([*(camera.K[:2, 2] + 0.5 - np.divide(views[name].size, 2)), 0])[:2]
        size = stored.shape[1::-1]
        lenses.append([i, "SIMPLE_PINHOLE", *size, camera.K[0, 0], *(np.divide(size, 2) + off_centre)])
        images.append([i, w, x, y, z, *stored_from_upright.apply(pose[:3, 3]), i, f"{name}.png"])
    for name, lines in (("cameras", lenses), ("images", images)):
        (tmp_path / f"{name}.txt").write_text("".join(" ".join(map(str, line)) + "\n\n" for line in lines))
    result = api.reconstruct([tmp_path], cameras=tmp_path, texture_size=None)
    assert len(result.fitted_views) == 3 and np.allclose(result.rig_from_mouth[:3, :3], np.eye(3), atol=0.05)
    assert distance_mm(expected, result) < 0.15


def teeth_in(path, within=None):
    photo = open_photo(path)
    matte = observe(photo, within=within).matte
    return cv2.warpAffine(matte.labels, matte.photo_from_matte[:2], photo.size, flags=cv2.INTER_NEAREST)


@pytest.fixture(scope="module")
def upright():
    return teeth_in(SAMPLE / "left.jpg")


@pytest.mark.parametrize(("degrees", "boxed"), [(17, False), (90, False), (180, False), (250, False), (100, True)])
def test_a_rolled_photo_gets_the_same_numbers(tmp_path, upright, degrees, boxed):
    wanted = rolled(upright, degrees, cv2.INTER_NEAREST)
    box = box_around(np.argwhere(wanted > 10)[:, ::-1], 0) if boxed else None
    found = teeth_in(SAVERS["PNG"].save(tmp_path / "a", rolled(PHOTOS["left"], degrees)), box)
    assert agreement(found, wanted) > 0.93


def test_a_face_says_which_way_up_its_mouth_is_and_a_close_up_does_not():
    face = np.full((480, 400, 3), 90, np.uint8)
    shapes = [
        (200, 190, 135, 150, (50, 35, 25)),
        (200, 440, 62, 120, (170, 130, 115)),
        (200, 240, 115, 155, (215, 170, 150)),
    ]
    for x in (152, 248):
        shapes += [(x, 168, 30, 5, (70, 50, 40)), (x, 193, 28, 15, (175, 130, 115)), (x, 195, 21, 8, (235, 230, 225))]
        shapes += [(x, 194, 9, 9, (50, 35, 30))]
    shapes += [(200, 266, 27, 11, (165, 115, 100)), (200, 256, 15, 14, (225, 180, 160))]
    shapes += [(200, 317, 52, 19, (175, 95, 95)), (200, 313, 42, 8, (235, 228, 210))]
    for x, y, width, height, colour in shapes:
        cv2.ellipse(face, (x, y), (width, height), 0, 0, 360, colour, cv2.FILLED)
    face, mouth = cv2.GaussianBlur(face, (0, 0), 2), Box(np.array([200, 315]), np.array([88, 20]), 0)
    assert pytest.approx(-upright_odds(face, mouth.turned_over()), abs=0.01) == (odds := upright_odds(face, mouth))
    assert odds > 4
    assert abs(upright_odds(PHOTOS["front"][240:470, 250:830], Box(np.array([290, 110]), np.array([560, 160]), 0))) < 1
