"""Photos as people save them."""

import struct
import zlib
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from benchmarks.savers import by_oiio, encoded, private_tags
from cuspid.detect import observe
from cuspid.errors import InputError
from cuspid.jobs import SAMPLE
from cuspid.media.colour import to_linear
from cuspid.media.files import MAX_PHOTOS, find_labels, find_photos, find_sequence
from cuspid.media.footage import open_footage
from cuspid.media.photo import is_deep, linear, open_photo
from tests.support.filmed import write_movie

Y, X = np.mgrid[:120, :160]
PICTURE = np.stack([40 + X, 30 + Y * 3 // 2, 200 - X // 2 - Y // 2], axis=-1).astype(np.uint8)
FRAME = ImageOps.fit(Image.open(SAMPLE / "front.jpg"), (900, 600))
STORED_TURNS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


def with_exif(path, size=(160, 120), model="One", picture=None, thumbnail=None, xmp=b"", **details):
    tags = Image.Exif()
    tags[Base.Model] = model
    tags.get_ifd(IFD.Exif).update({Base[name]: value for name, value in details.items()})
    block = with_thumbnail(tags.tobytes(), thumbnail) if thumbnail else tags
    (picture or Image.new("RGB", size)).resize(size).save(path, exif=block, xmp=xmp)
    return open_photo(path)


def with_thumbnail(block, picture):
    """As cameras make it: 160 by 120, with black bars. Pillow writes none."""
    ImageOps.pad(picture, (160, 120)).save(jpeg := BytesIO(), "JPEG")
    tiff = bytearray(block[6:])
    struct.pack_into(">I", tiff, 10 + 12 * tiff[9], len(tiff))
    directory = struct.pack(">HHHIII", 1, Base.JpegIFOffset, 4, 1, len(tiff) + 18, 0)
    return block[:6] + tiff + directory + jpeg.getvalue()


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".webp", ".tif", ".heic", ".avif"])
@pytest.mark.parametrize("orientation", STORED_TURNS)
def test_every_orientation_comes_out_upright(tmp_path, suffix, orientation):
    tags = Image.Exif()
    tags[Base.Orientation] = orientation
    path = tmp_path / f"a{suffix}"
    Image.fromarray(STORED_TURNS[orientation](PICTURE)).save(path, exif=tags.tobytes(), quality=95)
    photo = open_photo(path)
    assert photo.size == (160, 120)
    assert difference(photo.pixels(), PICTURE) < 2


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", ".png"), ("P", ".png"), ("CMYK", ".jpg"), ("CMYK", ".tif")])
def test_colour_models_give_the_same_picture(tmp_path, mode, suffix):
    image = Image.fromarray(PICTURE)
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / f"a{suffix}")
    assert difference(open_photo(tmp_path / f"a{suffix}").pixels(), PICTURE) < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("grey", [PICTURE[..., 0], PICTURE[..., 0].astype(np.uint16) * 257], ids=["8", "16"])
def test_grey_keeps_its_levels_under_a_leftover_colour_profile(tmp_path, suffix, grey):
    Image.fromarray(grey).save(tmp_path / f"a{suffix}", icc_profile=red_and_blue_swapped())
    assert difference(open_photo(tmp_path / f"a{suffix}").pixels(), PICTURE[..., [0, 0, 0]]) == 0


def red_and_blue_swapped():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".heic"])
def test_an_icc_profile_is_applied_though_its_name_is_srgb(tmp_path, suffix):
    Image.fromarray(PICTURE[..., ::-1]).save(tmp_path / f"a{suffix}", icc_profile=red_and_blue_swapped(), quality=95)
    photo = open_photo(tmp_path / f"a{suffix}")
    assert difference(photo.pixels(), PICTURE) < 2


def test_what_was_erased_stays_hidden(tmp_path):
    Image.fromarray(np.dstack([PICTURE, np.where(X < 80, 0, 200).astype(np.uint8)])).save(tmp_path / "a.png")
    assert difference(open_photo(tmp_path / "a.png").pixels(), PICTURE * (X >= 80)[..., None]) == 0


def test_a_photo_saved_again_is_read_again(tmp_path):
    for picture in (PICTURE, PICTURE // 8):
        Image.fromarray(picture).save(tmp_path / "a.png")
        assert difference(open_photo(tmp_path / "a.png").pixels(), picture) == 0


def test_focal_length_comes_from_the_35_mm_equivalent(tmp_path):
    assert with_exif(tmp_path / "a.jpg", (360, 240), FocalLengthIn35mmFilm=50).focal_px == pytest.approx(500)


def test_focal_length_comes_from_the_focal_plane_of_a_resized_photo(tmp_path):
    taken = {"ExifImageWidth": 3600, "ExifImageHeight": 2400, "FocalPlaneXResolution": 2540.0}
    whole = {"picture": FRAME, "thumbnail": FRAME}
    photo = with_exif(tmp_path / "a.jpg", (360, 240), FocalLength=100.0, FocalLengthIn35mmFilm=0, **taken, **whole)
    assert photo.focal_px == pytest.approx(1000)


@pytest.mark.parametrize("kept", [0.3, 0.6, 0.85])
def test_a_crop_that_kept_the_aspect_is_told_from_a_resized_photo_by_its_thumbnail(tmp_path, kept):
    crop = FRAME.crop([FRAME.size[i % 2] * (1 + (kept if i > 1 else -kept)) / 2 for i in range(4)])
    taken = {"ExifImageWidth": 3600, "ExifImageHeight": 2400, "FocalLengthIn35mmFilm": 50}
    photo = with_exif(tmp_path / "a.jpg", (360, 240), picture=crop, thumbnail=FRAME, **taken)
    assert (photo.focal_px, photo.lens) == (None, None)


def test_a_crop_whose_exif_gives_no_size_is_told_by_how_near_it_would_put_the_camera(tmp_path):
    crop = FRAME.crop((FRAME.width // 6, FRAME.height // 6, FRAME.width * 5 // 6, FRAME.height * 5 // 6))
    for focal_mm, believed in ((26, False), (100, True)):
        photo = with_exif(tmp_path / f"{focal_mm}.jpg", (600, 400), picture=crop, FocalLengthIn35mmFilm=focal_mm)
        assert photo.focal_px
        assert (observe(photo).photo.focal_px is not None) == believed


@pytest.mark.parametrize(
    ("size", "details"),
    [
        ((160, 120), {}),
        ((160, 120), {"FocalLengthIn35mmFilm": 0, "FocalLength": IFDRational(0, 0)}),
        ((160, 120), {"FocalLengthIn35mmFilm": 65535}),
        ((160, 70), {"FocalLengthIn35mmFilm": 26}),
        ((180, 120), {"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 4000, "ExifImageHeight": 3000}),
        ((160, 120), {"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 4000, "ExifImageHeight": 3000}),
        ((163, 122), {"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 163, "ExifImageHeight": 122}),
        ((160, 120), {"FocalLengthIn35mmFilm": 26, "xmp": b'<rdf:Description crs:HasCrop="True"/>'}),
    ],
)
def test_absent_nonsensical_and_cropped_focal_lengths_are_unknown(tmp_path, size, details):
    assert with_exif(tmp_path / "a.jpg", size, **details).focal_px is None


def test_only_photos_of_one_camera_and_zoom_share_a_lens(tmp_path):
    lens = with_exif(tmp_path / "a.jpg", FocalLength=50.0).lens
    assert lens == with_exif(tmp_path / "b.jpg", (120, 160), FocalLength=50.0).lens
    assert lens != with_exif(tmp_path / "c.jpg", FocalLength=70.0).lens
    assert lens != with_exif(tmp_path / "d.jpg", model="Two", FocalLength=50.0).lens


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"])
@given(kept=st.floats(0, 0.7))
def test_a_file_cut_short_is_refused_by_name(tmp_path_factory, suffix, kept):
    path = tmp_path_factory.getbasetemp() / f"cut{suffix}"
    Image.fromarray(PICTURE[:32, :32]).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        open_photo(path).pixels()


def test_raw_is_refused_even_though_its_thumbnail_would_open(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "a.NEF", "TIFF")
    with pytest.raises(InputError, match="develop"):
        open_photo(tmp_path / "a.NEF")


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    png = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InputError, match="megapixels"):
        open_photo(tmp_path / "a.png")


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_a_folder_gives_its_photos_and_not_its_litter(tmp_path):
    touch(tmp_path, "a.JPEG", "a.CR3", "a.xmp", "a.MOV", "._a.JPEG", ".DS_Store", "Thumbs.db", "歯 é.heic", "raw.dng")
    found = find_photos([tmp_path, tmp_path / "a.JPEG"])
    assert [path.name for path in found.values()] == ["a.JPEG", "raw.dng", "歯 é.heic"]


def test_a_shells_wildcard_gives_the_same_photos_as_their_folder(tmp_path):
    files = touch(tmp_path, "a.jpg", "a.AAE", "a.CR3", "a.jpg.json", "a.MOV", "._a.jpg", "Thumbs.db", "b.xmp", "c.png")
    assert find_photos(files) == find_photos([tmp_path]) == {"a": files[0], "c": files[-1]}


def test_labels_are_found_however_their_names_are_spelled(tmp_path):
    [file] = touch(tmp_path, "Cafe\u0301.PNG")
    assert find_labels(tmp_path, ["caf\u00e9", "other"]) == {"caf\u00e9": file}


def test_colliding_stems_get_the_same_names_in_any_order(tmp_path):
    files = touch(tmp_path, "one/a.jpg", "one/a.png", "two/A.jpg", "two/a-2.jpg")
    named = find_photos(files)
    assert list(named.items()) == list(find_photos(files[::-1]).items())
    assert len({name.lower() for name in named}) == 4
    assert named["a-2"] == files[3]


def test_absent_empty_and_overfull_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="typo"):
        find_photos([tmp_path / "typo"])
    with pytest.raises(InputError, match="no photos"):
        find_photos([tmp_path])
    touch(tmp_path, *(f"{n}.jpg" for n in range(MAX_PHOTOS + 1)))
    with pytest.raises(InputError, match="limit"):
        find_photos([tmp_path])


def test_an_srgb_profile_under_another_name_leaves_16_bits_whole(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace("sRGB".encode("utf-16-be"), "Mine".encode("utf-16-be"))
    Image.fromarray(np.arange(30_000, 30_100, dtype=np.uint16)[None]).save(tmp_path / "a.png", icc_profile=profile)
    assert is_deep(tmp_path / "a.png") and len(np.unique(linear(tmp_path / "a.png"))) == 100


@pytest.mark.parametrize(("colour_space", "index"), [(1, "R03"), (0xFFFF, "R98")])
def test_a_jpeg_is_adobe_rgb_only_if_its_exif_is_consistent(tmp_path, colour_space, index):
    tags = private_tags(ColorSpace=colour_space, ExifInteroperabilityOffset={1: index})
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg", exif=tags, quality=95)
    assert difference(open_photo(tmp_path / "a.jpg").pixels(), PICTURE) < 1


def bt2100_signal(nits, transfer):
    """The standard's own formulas, for a display of 1,000 nits."""
    if transfer == 16:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(
        scene < 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.abs(12 * scene - 0.28466892)) + 0.55991073
    )


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
@pytest.mark.parametrize("kind", ["10-bit HEIF", "8-bit HEIF", "AVIF"])
def test_an_hdr_photo_looks_as_it_would_in_sdr(tmp_path, kind, transfer):
    signal = bt2100_signal(203 * encoded(PICTURE, "lin_rec2020"), transfer)
    path = tmp_path / "a.hif"
    if kind == "AVIF":
        tags = {"color-primaries": "9", "transfer-characteristics": str(transfer)}
        Image.fromarray(np.rint(255 * signal).astype(np.uint8)).save(
            path, "AVIF", quality=100, subsampling="4:4:4", advanced=tags
        )
    else:
        mode, dtype = ("RGB;16", np.uint16) if kind == "10-bit HEIF" else ("RGB", np.uint8)
        values = np.rint(np.iinfo(dtype).max * signal).astype(dtype)
        tags = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
        pillow_heif.from_bytes(mode, (160, 120), values.tobytes()).save(path, quality=95, chroma=444, **tags)
    # One 8-bit step of PQ is about four levels of sRGB.
    assert difference(open_photo(path).pixels(), PICTURE) < (0.6 if kind == "10-bit HEIF" else 4)


@pytest.mark.parametrize(("zoom", "focal_px"), [(0, 500), (1, 500), (1.5, None)])
def test_a_digital_zoom_leaves_the_focal_length_unknown(tmp_path, zoom, focal_px):
    photo = with_exif(tmp_path / "a.jpg", (360, 240), FocalLengthIn35mmFilm=50, DigitalZoomRatio=IFDRational(zoom))
    assert photo.focal_px == pytest.approx(focal_px) and photo.lens


def by_ffmpeg(path, pixels, pixel_aspect):
    formats = {
        ".png": ("png", "rgb24"),
        ".jpg": ("mjpeg", "yuvj444p"),
        ".tif": ("tiff", "rgb24"),
        ".dpx": ("dpx", "rgb24"),
    }
    codec = av.CodecContext.create(formats[path.suffix][0], "w")
    codec.height, codec.width = pixels.shape[:2]
    codec.pix_fmt, codec.time_base, codec.qmax = formats[path.suffix][1], Fraction(1, 24), 2
    codec.sample_aspect_ratio = Fraction(pixel_aspect)
    path.write_bytes(bytes((codec.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")) + codec.encode())[0]))


@pytest.mark.parametrize("pixel_aspect", [2, 0.75])
@pytest.mark.parametrize(
    "name", ["oiio.exr", *(f"{by}.{kind}" for by in ("oiio", "ffmpeg") for kind in ("dpx", "tif", "png", "jpg"))]
)
def test_a_photo_gets_square_pixels_and_a_sequence_keeps_its_own(tmp_path, name, pixel_aspect):
    squeezed = np.array(Image.fromarray(PICTURE).resize((80, 120) if pixel_aspect > 1 else (160, 90)))
    path = tmp_path / f"1{name}"
    if name.startswith("ffmpeg"):
        by_ffmpeg(path, squeezed, pixel_aspect)
    elif name.endswith("exr"):
        by_oiio(path, to_linear(squeezed), "half", PixelAspectRatio=float(pixel_aspect))
    else:
        by_oiio(path, squeezed, "uint8", PixelAspectRatio=float(pixel_aspect))
    photo, clip = open_photo(path), open_footage(path)
    assert photo.size == (160, 120) and difference(photo.pixels(), PICTURE) < 2
    assert clip.pixel_aspect == pytest.approx(pixel_aspect) and difference(next(clip.frames([1]))[1], squeezed) < 2


@pytest.mark.parametrize("size", [(100_000, 8), (8, 33_000)])
def test_a_very_long_picture_is_refused_as_a_photo_and_as_footage(tmp_path, size):
    Image.new("L", size).save(tmp_path / "a1.png")
    by_oiio(tmp_path / "b1.exr", np.zeros((*size[::-1], 3), np.float32), "half")
    write_movie(tmp_path / "c.nut", [np.zeros((*size[::-1], 3), np.uint8)], codec="rawvideo")
    for read, name in (
        (open_photo, "a1.png"),
        (open_photo, "b1.exr"),
        (open_footage, "a1.png"),
        (open_footage, "c.nut"),
    ):
        with pytest.raises(InputError, match=f"{name}.*32,000 pixels long"):
            read(tmp_path / name)


def test_capitals_do_not_part_a_sequence_or_a_photo_from_its_companions(tmp_path):
    frames = touch(tmp_path, "shot/Plate.1.png", "shot/Plate.2.PNG")
    assert find_sequence(frames[0]) == find_sequence(tmp_path / "shot/plate.#.PNG") == dict(enumerate(frames, 1))
    [other] = touch(tmp_path, "shot/plate.3.png")
    assert find_sequence(other) == {3: other}
    assert list(find_photos(touch(tmp_path, "img_1.jpg", "IMG_1.CR3"))) == ["img_1"]
