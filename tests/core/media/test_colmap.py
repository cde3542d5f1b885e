"""Reading COLMAP calibrations."""

import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.savers import private_tags
from cuspid.errors import InputError
from cuspid.geometry.transforms import apply
from cuspid.media.colmap import read_calibration
from cuspid.media.photo import Photo, open_photo

QUARTER_TURN = (0.5**0.5, 0, 0, 0.5**0.5)
IMAGES = {"cam a.jpg": (1, 0, 0, 0, 0, 0, 1), "cam b.jpg": (*QUARTER_TURN, 0.1, 0.2, 1)}


def photos(*paths, size=(400, 300)):
    return [Photo(path, Path(path), size) for path in paths]


def text_model(folder, images=IMAGES, lens="SIMPLE_RADIAL 400 300 900 200 150 0.1", newline="\n"):
    (folder / "cameras.txt").write_text(f"# Camera list\n1 {lens}\n", newline=newline)
    points = ("", "1.5 2.5 -1 " * 5)
    lines = [
        f"{i} {' '.join(map(str, pose))} 1 {name}\n{points[i % 2]}\n" for i, (name, pose) in enumerate(images.items())
    ]
    (folder / "images.txt").write_text("# Image list\n" + "".join(lines), newline=newline)
    return folder


def binary_model(folder):
    (folder := folder / "sparse" / "0").mkdir(parents=True)
    (folder / "cameras.bin").write_bytes(struct.pack("<QIiQQ4d", 1, 1, 2, 400, 300, 900, 200, 150, 0.1))
    images = [
        struct.pack("<I7dI", 1, *pose, 1) + name.encode() + struct.pack("<xQddq", 1, 1, 2, -1)
        for name, pose in IMAGES.items()
    ]
    (folder / "images.bin").write_bytes(struct.pack("<Q", 2) + b"".join(images))


@pytest.mark.parametrize("write", [text_model, lambda folder: text_model(folder, newline="\r\n"), binary_model])
def test_a_model_gives_opencv_cameras(tmp_path, write):
    write(tmp_path)
    mounts = read_calibration(tmp_path, photos("cam a.png", "cam b.jpg", "other.jpg"))
    assert set(mounts) == {"cam a.png", "cam b.jpg"}
    mount = mounts["cam b.jpg"]
    assert mount.camera.K.tolist() == [[900, 0, 199.5], [0, 900, 149.5], [0, 0, 1]]
    assert mount.camera.distortion.tolist() == [0.1, 0, 0, 0, 0]
    assert mount.camera_from_rig @ [1, 0, 0, 1] == pytest.approx(np.array([0.1, 1.2, 1, 1]))


def test_each_folder_is_a_moment(tmp_path):
    given = photos("one/cam a.jpg", "one/cam b.jpg", "two/cam a.jpg")
    a, b, c = (mount.moment for mount in read_calibration(text_model(tmp_path), given).values())
    assert a == b != c


def test_a_camera_that_fires_again_starts_another_moment(tmp_path):
    images = {f"{name[4]}{take}.jpg": pose for name, pose in IMAGES.items() for take in (1, 2)}
    mounts = read_calibration(text_model(tmp_path, images), photos(*images))
    assert mounts["a1.jpg"].moment == mounts["b1.jpg"].moment != mounts["a2.jpg"].moment == mounts["b2.jpg"].moment


def test_resized_photos_keep_their_calibration(tmp_path):
    mounts = read_calibration(text_model(tmp_path), photos("cam a.jpg", size=(800, 600)))
    assert mounts["cam a.jpg"].camera.K[0].tolist() == [1800, 0, 399.5]


@pytest.mark.parametrize(
    ("lens", "given", "cause"),
    [
        ("PINHOLE 400 300 900", photos("cam a.jpg"), "damaged"),
        ("OPENCV_FISHEYE 400 300 1 1 1 1 0 0 0 0", photos("cam a.jpg"), "undistort"),
        ("PINHOLE 0 0 900 900 200 150", photos("cam a.jpg"), "damaged"),
        ("PINHOLE 400 300 -900 900 200 150", photos("cam a.jpg"), "damaged"),
        ("PINHOLE 300 400 900 900 150 200", photos("cam a.jpg"), "calibrated at 300x400"),
        ("PINHOLE 400 300 900 900 200 150", photos("other.jpg"), "none of these photos"),
    ],
)
def test_a_model_that_does_not_serve_names_the_cause(tmp_path, lens, given, cause):
    with pytest.raises(InputError, match=cause):
        read_calibration(text_model(tmp_path, lens=lens), given)


def with_dot(path, pixel, orientation):
    stored = np.zeros((300, 400), np.uint8)
    stored[round(pixel[1]), round(pixel[0])] = 255
    Image.fromarray(stored).save(path, exif=private_tags(orientation))
    return open_photo(path)


def projected(point, K, distortion):
    return cv2.projectPoints(np.array([point]), np.zeros(3), np.zeros(3), np.array(K, float), np.array(distortion))[0][
        0, 0
    ]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_calibration_of_the_stored_pixels_holds_for_the_upright_photo(tmp_path, orientation):
    text_model(tmp_path, lens="OPENCV 400 300 500 540 210.5 140.5 0.1 0.02 0.05 -0.08")
    in_world = np.array([-0.02, -0.2, 0])
    pixel = projected([0.3, 0.18, 1], [[500, 0, 210], [0, 540, 140], [0, 0, 1]], [0.1, 0.02, 0.05, -0.08])
    photo = with_dot(tmp_path / "cam b.png", pixel, orientation)
    mount = read_calibration(tmp_path, [photo])["cam b"]
    if orientation in (2, 4, 5, 7):
        in_world[0] *= -1
    found = projected(apply(mount.camera_from_rig, in_world), mount.camera.K, mount.camera.distortion)
    assert found == pytest.approx(np.argwhere(photo.pixels()[..., 0])[0, ::-1], abs=0.5)
    assert np.linalg.det(mount.camera_from_rig) == pytest.approx(1)


def test_a_portrait_photo_that_was_calibrated_upright_is_not_turned_again(tmp_path):
    text_model(tmp_path, lens="PINHOLE 300 400 900 900 150 210")
    mount = read_calibration(tmp_path, [with_dot(tmp_path / "cam a.png", (0, 0), 6)])["cam a"]
    assert mount.camera.K[:2, 2].tolist() == [149.5, 209.5] and np.allclose(mount.camera_from_rig[:3, :3], np.eye(3))


def test_one_mirrored_photo_among_others_is_refused(tmp_path):
    given = [with_dot(tmp_path / "cam a.png", (0, 0), 6), with_dot(tmp_path / "cam b.png", (0, 0), 2)]
    with pytest.raises(InputError, match="cam b is mirrored"):
        read_calibration(text_model(tmp_path), given)


def test_a_photo_that_was_stretched_to_square_pixels_has_its_lens_stretched(tmp_path):
    photo = Photo("cam a", Path("cam a.exr"), (800, 300), pixel_aspect=2)
    assert read_calibration(text_model(tmp_path), [photo])["cam a"].camera.K[:2].tolist() == [
        [1800, 0, 399.5],
        [0, 900, 149.5],
    ]


def test_a_model_is_found_in_capitals_but_not_in_place_of_an_absent_one(tmp_path):
    for file in list(text_model(tmp_path).iterdir()):
        file.rename(tmp_path / file.name.upper())
    assert list(read_calibration(tmp_path, photos("cam a.jpg"))) == ["cam a.jpg"]
    with pytest.raises(InputError, match="no COLMAP model"):
        read_calibration(tmp_path / "typo", photos("cam a.jpg"))


def test_names_in_another_encoding_are_refused_as_such(tmp_path):
    file = text_model(tmp_path) / "images.txt"
    file.write_bytes(file.read_bytes().replace(b"cam a", b"caf\xe9"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_calibration(tmp_path, photos("café.jpg", "cam b.jpg"))
