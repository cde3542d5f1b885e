"""EXR, DPX and deep TIFF files, and the colour spaces that they come in."""

import struct
import subprocess
import sys

import numpy as np
import OpenImageIO as oiio
import PyOpenColorIO as ocio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from benchmarks.savers import ALTERED, SAVERS, by_oiio, encoded
from cuspid.errors import InputError
from cuspid.jobs import SAMPLE
from cuspid.jobs.hints import with_colour_settled
from cuspid.media import exr
from cuspid.media.colour import from_linear, to_linear, to_srgb
from cuspid.media.footage import open_footage
from cuspid.media.photo import decoded, linear, open_photo
from cuspid.media.spaces import ColourSpace
from cuspid.model.hints import Hints

PICTURE = decoded(SAMPLE / "front.jpg")[300:420, 460:620]
LOSSY = ("JPEG", "HEIC", "WebP", "palette")


def gap(a, b=PICTURE):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


@pytest.fixture(autouse=True)
def no_studio(monkeypatch):
    monkeypatch.delenv("OCIO", raising=False)


@pytest.mark.parametrize("name", SAVERS)
def test_each_way_of_saving_gives_the_picture_back_as_a_photo_and_as_a_frame(tmp_path, name):
    path, space = SAVERS[name].save(tmp_path / "é 歯.1001", PICTURE), ColourSpace(SAVERS[name].space)
    photo, footage = open_photo(path, space=space), open_footage(tmp_path, space=space)
    [(number, frame)], [(_, light)] = footage.frames([1001]), footage.light([1001])
    assert (number, photo.size, footage.size) == (1001, (160, 120), (160, 120))
    for pixels in (photo.pixels(), frame, to_srgb(light)):
        assert gap(pixels) < (1.6 if any(word in name for word in LOSSY) else 0.15)


def test_light_keeps_its_depth_and_its_values_above_one(tmp_path):
    assert gap(linear(ALTERED["EXR, 3 stops over"].save(tmp_path / "a", PICTURE)), 8 * to_linear(PICTURE)) < 0.002
    by_oiio(tmp_path / "b.tif", np.linspace(0.5, 0.502, 100).repeat(3).reshape(1, -1, 3), "uint16")
    assert len(np.unique(linear(tmp_path / "b.tif"))) == 100


def test_an_overexposed_plate_is_exposed_down_but_not_for_a_bright_window(tmp_path):
    assert np.mean(decoded(ALTERED["EXR, 3 stops over"].save(tmp_path / "a", PICTURE)) == 255) < 0.1
    by_oiio(tmp_path / "b.exr", np.hstack([to_linear(PICTURE), np.full(PICTURE.shape, 40, np.float32)]), "half")
    assert gap(decoded(tmp_path / "b.exr")[:, :160]) == 0


def test_the_beauty_is_found_among_the_parts_of_an_exr_and_data_alone_is_refused(tmp_path):
    specs = [oiio.ImageSpec(160, 120, 3, "half") for _ in range(2)]
    for spec, name in zip(specs, ("albedo", "rgba"), strict=True):
        spec.attribute("name", name)
    file = oiio.ImageOutput.create("exr")
    assert file.open(path := str(tmp_path / "a.exr"), specs) and file.write_image(np.zeros(PICTURE.shape))
    assert file.open(path, specs[1], "AppendSubimage") and file.write_image(to_linear(PICTURE)) and file.close()
    assert gap(decoded(tmp_path / "a.exr")) == 0
    exr.write_depth(tmp_path / "z.exr", np.ones((4, 4)))
    with pytest.raises(InputError, match="no colour"):
        open_photo(tmp_path / "z.exr")


@pytest.mark.parametrize("orientation", [3, 6])
@pytest.mark.parametrize("name", ["16-bit TIFF", "16-bit TIFF, ACEScct", "float TIFF"])
def test_a_deep_tiff_is_turned_upright(tmp_path, name, orientation):
    space = ColourSpace(SAVERS[name].space)
    stored = oiio.ImageBuf(str(SAVERS[name].save(tmp_path / "a", np.rot90(PICTURE, {3: 2, 6: 1}[orientation]))))
    by_oiio(path := tmp_path / "b.tif", stored.get_pixels(), str(stored.nativespec().format), Orientation=orientation)
    assert open_photo(path, space=space).size == (160, 120)
    assert gap(decoded(path, space)) == gap(to_srgb(linear(path, space))) == 0


@given(x=st.integers(-9, 25), y=st.integers(-9, 20), side=st.integers(0, 12), whole=st.booleans())
def test_a_data_window_lands_in_its_place_in_the_frame(tmp_path_factory, x, y, side, whole):
    path, patch = tmp_path_factory.getbasetemp() / "window.exr", np.arange(side * side * 4).reshape(side, side, 4) / 8
    exr.write_rgba(path, patch, (20, 15), (x, y), whole)
    canvas = np.zeros((60, 60, 3))
    canvas[10 + y :, 10 + x :][:side, :side] = patch[..., :3]
    assert np.array_equal(linear(path), canvas[10:25, 10:30])


def test_written_exrs_lose_nothing_and_are_the_same_each_time(tmp_path):
    for light, kind in ((to_linear(PICTURE), "float"), (PICTURE / np.float32(64), "half")):
        exr.write_rgb(path := tmp_path / f"{kind}.exr", light)
        assert np.array_equal(linear(path), light) and str(oiio.ImageBuf(str(path)).nativespec().format) == kind
        assert not oiio.ImageBuf(str(path)).spec().getattribute("DateTime")
    exr.write_depth(tmp_path / "z.exr", depth := 1000 * to_linear(PICTURE)[..., 0])
    assert np.array_equal(oiio.ImageBuf(str(tmp_path / "z.exr")).get_pixels(), depth[..., None])
    with pytest.raises(OSError, match="absent"):
        exr.write_depth(tmp_path / "absent" / "z.exr", depth)


@given(arrays(np.uint8, (4, 5, 3)), st.sampled_from(["ACEScg", "ACEScct", "Cineon", "Display P3", "Rec.1886"]))
def test_colour_comes_back_from_any_space(pixels, name):
    space = ColourSpace(name)
    assert np.array_equal(to_srgb(to_linear(from_linear(to_linear(pixels), space), space)), pixels)


def test_an_unknown_name_is_answered_with_near_ones_and_a_broken_configuration_by_name(tmp_path, monkeypatch):
    path = SAVERS["EXR"].save(tmp_path / "a", PICTURE)
    with pytest.raises(InputError, match=r'"logc".*"ARRI LogC4"'):
        open_photo(path, space=ColourSpace("logc"))
    monkeypatch.setenv("OCIO", str(tmp_path / "typo.ocio"))
    with pytest.raises(InputError, match=r"typo.ocio.*\$OCIO"):
        open_photo(path)
    assert open_photo(SAMPLE / "front.jpg").pixels().any()


def test_a_studios_configuration_gives_the_default_and_is_remembered(tmp_path, monkeypatch):
    config = ocio.Config.CreateFromFile("ocio://studio-config-v2.1.0_aces-v1.3_ocio-v2.3")
    (space := config.getColorSpace("ACEScg")).addAlias("house")
    config.addColorSpace(space)
    (tmp_path / "config.ocio").write_text(config.serialize())
    monkeypatch.setenv("OCIO", str(tmp_path / "config.ocio"))
    path = SAVERS["EXR, ACEScg"].save(tmp_path / "a", PICTURE)
    assert gap(decoded(path)) == 0
    hints = Hints.from_json(with_colour_settled(Hints(colour_space="house"), {"a": path}).to_json())
    monkeypatch.delenv("OCIO")
    assert gap(decoded(path)) > 3
    assert gap(decoded(path, hints.space_of("a"))) == 0


def test_a_named_space_spares_ordinary_photos_only_beside_plates(tmp_path):
    log = np.rint(255 * encoded(PICTURE, "ACEScct")).astype(np.uint8)
    files = {"a": SAVERS["PNG"].save(tmp_path / "a", log), "b": SAVERS["DPX, video"].save(tmp_path / "b", log)}
    hints = Hints(colour_space="ACEScct")
    assert [with_colour_settled(hints, files).space_of(name).name for name in files] == ["", "ACEScct"]
    assert gap(decoded(files["a"], with_colour_settled(hints, {"a": files["a"]}).space_of("a"))) < 1.6
    with pytest.raises(InputError, match="no photo has that name"):
        with_colour_settled(Hints(colour_spaces={"c": "sRGB"}), files)


@pytest.mark.parametrize("name", ["EXR", "DPX, Cineon log", "float TIFF", "16-bit TIFF, ACEScct", "16-bit PNG"])
@given(kept=st.floats(0, 0.95))
def test_a_plate_cut_short_is_refused_by_name(tmp_path_factory, name, kept):
    path = SAVERS[name].save(tmp_path_factory.getbasetemp() / "cut", PICTURE[:40, :40])
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        linear(open_photo(path).path)


def tiff_with_thumbnail(path, tags=(), hidden=None):
    """`hidden` is the photometric interpretation of a second picture, which the first points to."""
    Image.fromarray(PICTURE).save(path, "TIFF", tiffinfo=dict(tags) | ({330: 1 << 16} if hidden else {}))
    path.write_bytes(path.read_bytes().ljust(1 << 16, b"\0") + struct.pack("<HHHIII", 1, 262, 3, 1, hidden or 0, 0))


RAWS = {
    "DNG": lambda path: tiff_with_thumbnail(path, {50706: b"\1\4\0\0"}),
    "NEF": lambda path: tiff_with_thumbnail(path, hidden=32803),
    "CR2": lambda path: path.write_bytes(b"II*\0\x10\0\0\0CR\2\0" + bytes(99)),
    "CR3": lambda path: path.write_bytes(b"\0\0\0\x18ftypcrx " + bytes(99)),
    "RAF": lambda path: path.write_bytes(b"FUJIFILMCCD-RAW 0201" + bytes(99)),
}


@pytest.mark.parametrize("kind", RAWS)
def test_raw_is_refused_under_any_name(tmp_path, kind):
    RAWS[kind](tmp_path / "a.tif")
    with pytest.raises(InputError, match="develop it"):
        open_photo(tmp_path / "a.tif")


def test_a_tiff_with_a_smaller_copy_inside_is_no_raw_and_a_plate_may_have_any_suffix(tmp_path):
    tiff_with_thumbnail(tmp_path / "a.tif", hidden=2)
    assert gap(decoded(tmp_path / "a.tif")) == 0
    assert gap(decoded(SAVERS["EXR"].save(tmp_path / "b", PICTURE).rename(tmp_path / "b.png"))) == 0


def enlarged(path, side):
    """Only its header."""
    data = path.read_bytes()
    if path.suffix == ".exr":
        data = data.replace(struct.pack("<4i", 0, 0, 159, 119), struct.pack("<4i", 0, 0, side - 1, side - 1))
    elif path.suffix == ".dpx":
        order = ">" if data.startswith(b"SDPX") else "<"
        data = data[:772] + struct.pack(f"{order}II", side, side) + data[780:]
    else:
        for tag, length in ((256, 160), (257, 120)):
            data = data.replace(struct.pack("<HHII", tag, 3, 1, length), struct.pack("<HHII", tag, 4, 1, side))
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("side", [13_000, 100_000])
@pytest.mark.parametrize("name", ["EXR", "DPX, video", "float TIFF", "16-bit TIFF"])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, name, side):
    with pytest.raises(InputError, match="megapixels"):
        open_photo(enlarged(SAVERS[name].save(tmp_path / "a", PICTURE), side))


def test_the_command_refuses_bad_pictures_in_one_line(tmp_path):
    """In a process of its own, as the decoders can write past Python's standard error."""
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.png").write_text("no picture")
    for name in ("EXR", "DPX, video", "float TIFF", "16-bit TIFF", "Adobe RGB TIFF", "16-bit PNG", "HEIC"):
        path = SAVERS[name].save(tmp_path / f"x {name}", PICTURE)
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    SAVERS["PNG"].save(tmp_path / "skin", PICTURE[:20])
    run = subprocess.run([sys.executable, "-m", "cuspid", "fit", tmp_path, "-o", tmp_path / "out"], capture_output=True)
    [line] = (run.stdout + run.stderr).decode().splitlines()
    assert run.returncode == 2 and not (tmp_path / "out").exists()
    assert all(words in line for words in ("is empty", "no teeth", "not a picture", "7 more"))
