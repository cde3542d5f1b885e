"""Small clips with known motion: the sample's smile in a face of blotches, sliding and rolling."""

import struct
from functools import cache

import cv2
import numpy as np
from PIL import Image

from cuspid.geometry.transforms import apply
from cuspid.jobs import SAMPLE
from cuspid.model.contact import contacts, opposites
from cuspid.model.jaw import moved_jaw

SIZE = (400, 480)
MOUTH = np.array([200.0, 340.0])
BACKDROP = (60, 90, 70)


@cache
def face(person, shut=False):
    rng = np.random.default_rng(person)
    blotches = sum(
        cv2.GaussianBlur(rng.standard_normal((480, 270)), (0, 0), blur) * blur * 0.2 for blur in (2.0, 6.0, 14.0)
    )
    pixels = np.clip(np.exp(blotches)[..., None] * [(205, 155, 130), (170, 110, 70)][person], 0, 255).astype(np.uint8)
    pixels[:30] = 20 + 150 * person
    with Image.open(SAMPLE / "front.jpg") as smile:
        pixels[262:412, 22:247] = smile.crop((90, 40, 990, 640)).resize((225, 150))
    if shut:
        cv2.ellipse(pixels, (135, 340), (98, 36), 0, 0, 360, (185, 115, 108), -1)
    return np.pad(pixels, ((0, 0), (65, 65), (0, 0)), mode="edge")


def motion(frame):
    """The 2x3 matrix that takes the face to this frame."""
    matrix = cv2.getRotationMatrix2D((200, 400), 4 * np.sin(frame / 7), 1)
    return matrix + [[0, 0, 14 * np.sin(frame / 5)], [0, 0, 5 * np.sin(frame / 4)]]


def picture(frame, person=0, shut=False):
    return cv2.warpAffine(face(person, shut), motion(frame), SIZE, flags=cv2.INTER_CUBIC, borderValue=BACKDROP)


def write_sequence(folder, pictures):
    folder.mkdir(exist_ok=True)
    for frame, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / f"plate_v2.{frame:04d}.jpg", quality=95)
    return folder


def write_movie(path, pictures, fps=24.0):
    movie = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, pictures[0].shape[1::-1])
    for pixels in pictures:
        movie.write(pixels[..., ::-1].copy())
    movie.release()
    return path


def counting(count):
    """Pictures that show their own index in binary."""
    bits = (np.arange(count)[:, None] >> np.arange(8) & 1).astype(np.uint8) * 255
    return [np.broadcast_to(row.repeat(8)[:, None], (48, 64, 3)) for row in bits]


def count_of(pixels):
    return int((pixels[24, 4::8, 0] > 127) @ 2 ** np.arange(8))


def turn_upright(path):
    """Mark a movie as a phone held upright does."""
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, 65536, 0, -65536, 0)
    path.write_bytes(data)


def vary_rate(path, lengths):
    """Show each picture of a movie for this many frames. Its index is at its end, so nothing else has to move."""
    data = bytearray(path.read_bytes())
    start = data.rindex(b"stts")
    tick = struct.unpack_from(">I", data, start + 16)[0]
    table = struct.pack(">I", len(lengths)) + b"".join(
        struct.pack(">2I", 1, round(tick * length)) for length in lengths
    )
    data[start + 8 : start + 20] = table
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stts"):
        at = data.rindex(box) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + len(table) - 12)
    for box, offset in ((b"mvhd", 20), (b"tkhd", 24), (b"mdhd", 20), (b"elst", 12)):
        at = data.rindex(box) + offset
        struct.pack_into(">I", data, at, int(struct.unpack_from(">I", data, at)[0] * np.mean(lengths)))
    path.write_bytes(data)


def deepest_mm(teeth, jaw):
    """How far the rows overlap."""
    posed = {fdi: apply(moved_jaw(jaw), points) if fdi > 30 else points for fdi, points in teeth.items()}
    return -min(contact.gap_mm for contact in contacts(posed, opposites(posed)))
