"""Small clips with known motion: the sample's smile in a face of blotches, sliding and rolling."""

import struct
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from PIL import Image

from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import apply
from cuspid.jobs import SAMPLE
from cuspid.model.contact import contacts, opposites
from cuspid.model.jaw import moved_jaw

SIZE = (400, 480)
MOUTH = np.array([200.0, 340.0])
FACE_CAMERA, FACE_STATE = Camera.pinhole(SIZE, 1500.0), np.array([0, 0, 0, *MOUTH, 1.0, 0, 0, 0])
"""Roughly how the tracker sees `face`."""
BACKDROP = (60, 90, 70)
SAMPLE_RATE = 8000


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
        # The lips are drawn out over the opening, and meet in a crease.
        x, y = np.meshgrid(np.arange(270, dtype=np.float32), np.arange(480, dtype=np.float32))
        half = 33 * np.sqrt(np.maximum(1 - ((x - 135) / 103) ** 2, 0))
        lips = np.where(y < 337, 337 - half, 337 + half) + (y - 337) * 0.12
        pixels = cv2.remap(
            pixels, x, np.where(abs(y - 337) < half * 1.13, lips, y).astype(np.float32), cv2.INTER_LINEAR
        )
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


def write_movie(path, pictures, fps=24, *, ticks=None, clock=None, sound=(), codec="libx264", options=None, **colour):
    """With B-frames. `ticks` say when each picture is shown, on a `clock` of that many a second."""
    rate = Fraction(fps).limit_denominator(1001)
    tick_s = Fraction(1, clock) if clock else 1 / rate
    with av.open(f"file:{path}", "w", options=options) as file:
        tuning = {"crf": "12", "g": "24", "x264-params": "b-adapt=0:scenecut=0", "x265-params": "log-level=none"}
        video = file.add_stream(codec, rate, tuning if codec.startswith("libx26") else {})
        video.height, video.width = pictures[0].shape[:2]
        video.time_base = video.codec_context.time_base = tick_s
        for name, value in ({"pix_fmt": "yuv420p", "thread_count": 1} | colour).items():
            setattr(video.codec_context, name, value)
        if len(sound):
            add_sound(file, sound)
        for tick, pixels in zip(range(len(pictures)) if ticks is None else ticks, pictures, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24").reformat(
                format=video.pix_fmt, dst_colorspace=colour.get("colorspace"), dst_color_range=colour.get("color_range")
            )
            picture.pts, picture.time_base = int(tick), tick_s
            file.mux(video.encode(picture))
        file.mux(video.encode())
    return path


def add_sound(file, samples):
    sound = file.add_stream("aac", SAMPLE_RATE, layout="mono")
    block = av.AudioFrame.from_ndarray(np.array([samples], np.float32), "fltp", "mono")
    block.sample_rate, block.pts = SAMPLE_RATE, 0
    file.mux([*sound.encode(block), *sound.encode()])


def write_wavering(folder, seed, count=60):
    """A movie of `counting` pictures at a varying rate, with one of many mixes of the ways in which files differ."""
    rng = np.random.default_rng(seed)
    fps, clock = rng.choice([24000 / 1001, 25, 30000 / 1001, 30, 60]), int(rng.choice([600, 1000, 15360, 90000]))
    lengths = [
        rng.normal(rng.choice([1, 1.1]), rng.choice([0.004, 0.03, 0.1]), count),  # A phone's clock.
        rng.choice([1, 1, 1, 1, 2, 3], count),  # Dropped frames.
        np.where(np.arange(count) < rng.integers(count), 1, rng.choice([1.25, 2])),  # Slower in the dark.
        rng.uniform(0.5, 4, count),  # A screen recording.
    ][seed // 3 % 4]
    # An MP4's edit list hides the pictures before 0, or waits for a late one.
    ticks = np.rint((np.r_[0, lengths[1:].cumsum()] + rng.choice([0, 0, -5.5, 7.3])) * clock / fps)
    sound = np.zeros(int(SAMPLE_RATE * (rng.choice([0, 0.8, 1.1]) * ticks[-1] / clock)))
    path = folder / f"{seed}.{('mp4', 'mov', 'mkv')[seed % 3]}"
    codec = str(rng.choice(["libx264", "libx264", "libx265"]))
    return write_movie(path, counting(count), fps, ticks=ticks, clock=clock, sound=sound, codec=codec)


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


def deepest_mm(teeth, jaw):
    """How far the rows overlap."""
    posed = {fdi: apply(moved_jaw(jaw), points) if fdi > 30 else points for fdi, points in teeth.items()}
    return -min(contact.gap_mm for contact in contacts(posed, opposites(posed)))
