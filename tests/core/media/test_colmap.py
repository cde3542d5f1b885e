"""Reading COLMAP calibrations."""

import struct
from pathlib import Path

import numpy as np
import pytest

from cuspid.errors import InputError
from cuspid.media.colmap import read_calibration
from cuspid.media.photo import Photo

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
    assert mount.K.tolist() == [[900, 0, 199.5], [0, 900, 149.5], [0, 0, 1]]
    assert mount.distortion.tolist() == [0.1, 0, 0, 0, 0]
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
    assert mounts["cam a.jpg"].K[0].tolist() == [1800, 0, 399.5]


@pytest.mark.parametrize(
    ("lens", "given", "cause"),
    [
        ("PINHOLE 400 300 900", photos("cam a.jpg"), "damaged"),
        ("OPENCV_FISHEYE 400 300 1 1 1 1 0 0 0 0", photos("cam a.jpg"), "undistort"),
        ("PINHOLE 300 400 900 900 150 200", photos("cam a.jpg"), "calibrated at 300x400"),
        ("PINHOLE 400 300 900 900 200 150", photos("other.jpg"), "none of these photos"),
    ],
)
def test_a_model_that_does_not_serve_names_the_cause(tmp_path, lens, given, cause):
    with pytest.raises(InputError, match=cause):
        read_calibration(text_model(tmp_path, lens=lens), given)
