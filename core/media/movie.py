"""Reading and writing movies through FFmpeg. Each frame number gets the picture that Blender shows on it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import Flags, InputContainer
from av.stream import Disposition
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ..errors import InputError
from ..geometry.arrays import Array
from .movie_rgb import Coding, to_rgb
from .orientation import SIDEWAYS, orientation_of, upright, upright_aspect
from .refusals import check_size

CONTAINERS = "mov,matroska,avi,mxf,mpegts,mpeg,flv,asf,ogg,dv,gif,nut,ivf,yuv4mpegpipe,h264,hevc,m4v,mpegvideo"
"""Only formats that hold their own pictures are opened, as a playlist would make FFmpeg open other files."""
MAX_FRAMES = 500_000
"""This is over two hours at 60 frames a second."""
DECODING_THREADS = 3
"""Each thread holds a picture of its own, and more would only wait for the tracker."""
SEEK_S = 2.5
"""For a picture less far ahead than this, decoding up to it is quicker than seeking."""
SAMPLE_RATE = 48_000
DRIFT_S = 0.01
"""Blocks of sound that are less than this apart or over each other are joined, as some containers round their times."""
SHORT_S = 0.1
"""The packets of a complete file end within this time, plus two frames, of the length in its header."""


@dataclass(frozen=True, eq=False)
class Movie:
    """A movie's header. `times` are the seconds on the file's clock that Blender looks up for frames 1, 2 and so on.

    `promised` is how many frames the file would have if it were not cut short. `colour_codes` are H.273's numbers for
    its transfer and primaries. `size` and `pixel_aspect` are upright, and `orientation` is as EXIF would give it.
    """

    path: Path
    size: tuple[int, int]
    fps: float
    times: list[float]
    promised: int
    colour_codes: tuple[int, int]
    orientation: int
    pixel_aspect: float
    bits: int

    def pictures(self, times: Iterable[float], backwards: bool, coding: Coding) -> Iterator[Array]:
        """Yield the upright picture that is on screen at each of these rising times, or the same in reverse."""
        due = _due(self.path, times)
        converter = VideoReformatter()
        last = None
        for picture in reversed([*due]) if backwards else due:
            if picture is not last:
                last = picture
                pixels = upright(to_rgb(picture, *self.colour_codes, coding, converter), self.orientation)
            yield pixels


def open_movie(path: Path, fps: float | None = None) -> Movie:
    """Read a movie's header, or raise InputError. `fps` is the rate at which it is played, if not FFmpeg's guess."""
    # Opening a file decodes a few of its pictures, unless no decoder is allowed.
    with _opened(path, codec_whitelist="none") as file:
        check_size(path, _video(file).width, _video(file).height)
    with _opened(path) as file:
        video = _video(file)
        tick_s = video.time_base
        start = video.start_time or 0
        first = next(_decoded(file), None) if tick_s and video.guessed_rate else None
        if not (first and tick_s and (rate := video.guessed_rate)):
            raise av.EOFError(0, "no picture")
        # Blender hands over its rate rounded, which late in a long clip would be whole ticks out.
        rate = rate if fps is None or abs(fps / rate - 1) < 1e-5 else Fraction(fps).limit_denominator(10_000)
        promised = _within_limit(path, _promised_s(file) * rate)
        picture = first[1]
        orientation = _orientation(picture)
        size = (picture.height, picture.width) if orientation in SIDEWAYS else (picture.width, picture.height)
        pixel_aspect = upright_aspect(float(video.sample_aspect_ratio or 1), orientation)
        whole = promised > 0 and _is_whole(file)
        codes = _colour_codes(video)
    count = promised if whole else _within_limit(path, (_last_s(path, promised > 0) - start * tick_s) * rate + 1)
    ticks = start + np.floor(np.arange(max(count, 1)) * float(1 / (rate * tick_s)) + 0.5)
    times, bits = (ticks * float(tick_s)).tolist(), picture.format.components[0].bits
    return Movie(path, size, float(rate), times, promised, codes, orientation, pixel_aspect, bits)


def read_colour_codes(path: Path) -> tuple[int, int]:
    """Return H.273's numbers for the transfer and primaries of any picture that FFmpeg opens, such as an AVIF."""
    with _opened(path) as file:
        return _colour_codes(_video(file))


def read_sound(path: Path, start_s: float) -> Iterator[Array]:
    """Yield a movie's sound from this time on its clock, in stereo blocks (2, n) at SAMPLE_RATE. Gaps are silent."""
    with _opened(path) as file:
        if not (stream := next((each for each in file.streams.audio if each.codec_context), None)):
            return
        if start_s - SEEK_S > _start_s(stream):
            with suppress(av.FFmpegError):
                file.seek(int((start_s - SEEK_S) * av.time_base))
        resampler, done, place = av.AudioResampler("fltp", "stereo", SAMPLE_RATE), 0, None
        for packet in _packets(file, stream):
            # A damaged packet, or one of another layout than the first, leaves a gap.
            with suppress(av.FFmpegError, ValueError):
                for block in (block for sound in stream.decode(packet) for block in resampler.resample(sound)):
                    stated = round(((block.time or 0) - start_s) * SAMPLE_RATE)
                    if place is None or (block.pts is not None and abs(stated - place) > DRIFT_S * SAMPLE_RATE):
                        place = stated
                    while done < place:
                        yield (silence := np.zeros((2, min(place - done, SAMPLE_RATE)), np.float32))
                        done += silence.shape[1]
                    if (samples := block.to_ndarray()[:, done - place :]).size:
                        yield samples
                    done, place = done + samples.shape[1], place + block.samples


def write_movie(
    path: Path, pictures: Iterable[Array], fps: float, sound: Iterable[Array] = (), pixel_aspect: float = 1.0
) -> None:
    """Write 8-bit RGB pictures of an even size as H.264 that any player shows. With no pictures there is no file.

    The `sound`, as `read_sound` gives it, is cut off where the pictures end.
    """
    blocks = iter(sound)
    waiting, heard = next(blocks, None), 0
    with av.open(_local(path), "w") as file:
        video = file.add_stream("libx264", Fraction(fps).limit_denominator(1001), {"preset": "ultrafast", "crf": "20"})
        assert isinstance(video, av.VideoStream)
        audio = None if waiting is None else file.add_stream("aac", SAMPLE_RATE, layout="stereo")
        converter = VideoReformatter()
        codec = video.codec_context
        codec.pix_fmt = "yuv420p"
        codec.thread_count = 1
        codec.color_range = ColorRange.MPEG
        codec.colorspace = codec.color_primaries = codec.color_trc = Colorspace.ITU709
        if pixel_aspect != 1:
            codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        for i, pixels in enumerate(pictures):
            if not i:
                codec.height, codec.width = pixels.shape[:2]
            picture = av.VideoFrame.from_ndarray(pixels, "rgb24")
            picture = converter.reformat(picture, format="yuv420p", dst_colorspace=Colorspace.ITU709)
            picture.pts = i
            file.mux(video.encode(picture))
            while audio and waiting is not None and (due := round((i + 1) / fps * SAMPLE_RATE) - heard) > 0:
                block = av.AudioFrame.from_ndarray(np.ascontiguousarray(waiting[:, :due]), "fltp", "stereo")
                block.sample_rate, block.pts = SAMPLE_RATE, heard
                file.mux(audio.encode(block))
                heard += block.samples
                waiting = waiting[:, due:] if due < waiting.shape[1] else next(blocks, None)
        if codec.is_open:
            file.mux([*video.encode(), *(audio.encode(None) if audio else ())])


def _colour_codes(video: av.VideoStream) -> tuple[int, int]:
    return video.codec_context.color_trc, video.codec_context.color_primaries


def _orientation(picture: av.VideoFrame) -> int:
    """Return the EXIF orientation that does what the picture's display matrix asks for."""
    matrix: Any = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    return orientation_of(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].T)


def _local(path: Path) -> str:
    """Return the path as a file URL, so that no name is taken for one of FFmpeg's other protocols."""
    return f"file:{path.absolute()}"


@contextmanager
def _opened(path: Path, **settings: str) -> Iterator[InputContainer]:
    allowed = {"protocol_whitelist": "file", "format_whitelist": CONTAINERS, **settings}
    try:
        # Never pass `options`: PyAV crashes on them if the header does not list every stream, as in MPEG and FLV.
        with av.open(_local(path), container_options=allowed, metadata_errors="ignore") as file:
            file.flags &= ~Flags.gen_pts.value  # type: ignore[operator]  # Blender goes by the times that the file has.
            yield file
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.strerror}", "give a movie, or a folder or any file of a sequence", path) from None
    except av.FFmpegError:
        raise InputError(
            "not a movie that Cuspid reads, or cut short before its index",
            "export it as H.264, HEVC, ProRes or an image sequence",
            path,
        ) from None


def _video(file: InputContainer) -> av.VideoStream:
    for video in file.streams.video:
        if Disposition.attached_pic not in video.disposition:
            if not video.codec_context:
                raise av.DecoderNotFoundError(0, "no decoder")
            return video
    raise InputError("has no pictures, at most sound", "give the movie", file.name.removeprefix("file:"))


def _within_limit(path: Path, frames: float | Fraction) -> int:
    if frames > MAX_FRAMES:
        raise InputError(f"{int(frames):,} frames are over the limit of {MAX_FRAMES:,}", "cut out the shot", path)
    return int(frames + Fraction(1, 2))


def _start_s(stream: av.stream.Stream) -> Fraction:
    return (stream.start_time or 0) * (stream.time_base or Fraction(0))


def _promised_s(file: InputContainer) -> Fraction:
    """Return the length that Blender reads from the header, or 0."""
    video = _video(file)
    # FFmpeg shortens the length of an AVI that is cut short, but leaves its count.
    if ticks := (file.format.name == "avi" and video.frames) or video.duration:
        return ticks * (video.time_base or Fraction(0))
    # Blender 4.5 also takes off the moment that the sound's encoder needs to start, so it may end a frame sooner.
    late = _start_s(video) - max([Fraction(0), *map(_start_s, file.streams.audio[:1])])
    return Fraction(file.duration, av.time_base) - max(late, Fraction(0)) if file.duration else Fraction(0)


def _is_whole(file: InputContainer) -> bool:
    """Return whether packets reach the promised end. Only the last few are read, as a clip can be very large."""
    video = _video(file)
    assert video.time_base and video.guessed_rate
    end_s = _start_s(video) + _promised_s(file)
    with suppress(av.FFmpegError):
        file.seek(int((end_s - 1) / video.time_base), stream=video)
        # Where only the file as a whole has a length, that may be the sound's.
        ends = (_time_s(packet, packet.duration or 0) for packet in _packets(file, video if video.duration else None))
        return any(each > end_s - SHORT_S - 2 / video.guessed_rate for each in ends)
    return False


def _last_s(path: Path, cut_short: bool) -> float:
    """Return when the last picture is shown, by reading all the packets."""
    with _opened(path) as file:
        video = _video(file)
        packets = [(packet.dts, _time_s(packet)) for packet in _packets(file, video)]
        if not packets or (decoded := packets[-1][0]) is None:
            return (len(packets) - 1) / float(video.guessed_rate or 1)
        # Pictures are stored out of order, so a cut can take any that are shown after the last is decoded.
        return decoded * float(video.time_base or 0) if cut_short else max(time for _, time in packets)


def _time_s(packet: av.Packet, later: int = 0) -> float:
    return float(((packet.pts if packet.pts is not None else packet.dts or 0) + later) * packet.time_base)


def _packets(file: InputContainer, stream: av.stream.Stream | None) -> Iterator[av.Packet]:
    """Yield the undamaged packets of one stream, or of all, until the file ends or can no longer be read."""
    with suppress(av.FFmpegError):
        packets = file.demux(stream) if stream else file.demux()
        yield from (packet for packet in packets if packet.size and not packet.is_corrupt)


def _decoded(file: InputContainer) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield each picture that can be decoded from the current position on, with its time."""
    video = _video(file)
    assert video.time_base and video.guessed_rate
    tick_s = float(video.time_base)
    step = round(1 / (video.guessed_rate * video.time_base))
    tick = -step
    for packet in chain(_packets(file, video), [None]):
        with suppress(av.FFmpegError):
            for picture in video.codec_context.decode(packet):
                tick = next(each for each in (picture.pts, picture.dts, tick + step) if each is not None)
                yield tick * tick_s, picture


def _decoded_from(path: Path, time: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield timed pictures from a key frame at or before this time, or else from the start."""
    with _opened(path) as file:
        video = _video(file)
        lead_s = 0.0
        video.thread_type, video.thread_count = "AUTO", DECODING_THREADS
        # A seek goes by when a picture is decoded, not shown, or by bytes, and so it can land late.
        while video.time_base and video.start_time is not None and time - lead_s > _start_s(video) + SHORT_S:
            with suppress(av.FFmpegError):
                file.seek(round((time - lead_s) / video.time_base), stream=video)
                pictures = dropwhile(lambda timed: not timed[1].key_frame, _decoded(file))
                if (first := next(pictures, None)) and first[0] <= time:
                    yield from chain([first], pictures)
                    return
            lead_s = 4 * lead_s + 0.25
        if not lead_s:
            yield from _decoded(file)
            return
    yield from _decoded_from(path, -np.inf)


def _due(path: Path, times: Iterable[float]) -> Iterator[av.VideoFrame]:
    """Yield the picture that is on screen at each of these rising times. An early time gets the first picture."""
    before = -np.inf
    for time in times:
        if time - before > SEEK_S:
            pictures = _decoded_from(path, time)
            shown = coming = next(pictures, None)
        while coming and coming[0] <= time:
            shown, coming = coming, next(pictures, None)
        if shown is None:
            return
        before = time
        yield shown[1]
