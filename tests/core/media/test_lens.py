"""The lens that a photo's EXIF gives, and crops that make it wrong."""

import struct
from io import BytesIO

import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from cuspid.detect import observe
from cuspid.jobs import SAMPLE
from cuspid.media.photo import open_photo

FRAME = ImageOps.fit(Image.open(SAMPLE / "front.jpg"), (900, 600))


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


@pytest.mark.parametrize(("zoom", "focal_px"), [(0, 500), (1, 500), (1.5, None)])
def test_a_digital_zoom_leaves_the_focal_length_unknown(tmp_path, zoom, focal_px):
    photo = with_exif(tmp_path / "a.jpg", (360, 240), FocalLengthIn35mmFilm=50, DigitalZoomRatio=IFDRational(zoom))
    assert photo.focal_px == pytest.approx(focal_px) and photo.lens
