"""`cuspid track`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..runtime.progress import Progress
from .common import AddCommand, add_no_textures, check_output, summary
from .fit import add_colour_space


def add_to(command: AddCommand) -> None:
    parser = command("track", _track, "follow the head and the jaw through footage")
    add = parser.add_argument
    either = parser.add_mutually_exclusive_group().add_argument
    either("--mouth", type=Path, metavar="RESULT", help="track these teeth. Default: fit them to the best frames")
    either("--prior", type=Path, metavar="FILE", help="tooth statistics to fit them with, in place of Cuspid's")
    add(
        "--frames",
        type=frame_range,
        metavar="A-B",
        help="only these. If OUT has a track of this clip, the rest is kept",
    )
    add("--keep", type=Path, metavar="RESULT", help="take that rest from here instead")
    add("--motion", type=Path, metavar="RESULT", help="track nothing: give --mouth this result's track of the clip")
    add("--hints", type=Path, metavar="FILE", help="the person to follow, the lens or your own head track, as JSON")
    add("--missing", default="", metavar="12,22", help="FDI numbers of teeth that the person does not have")
    add("--measure", default="", metavar="11=8.6", help="in mm: a tooth's width, or tip to tip as 13,23=34.5")
    add("--save-labels", action="store_true", help="write the teeth's FDI numbers per pixel, for every frame")
    add_clip_options(parser)


def add_clip_options(parser: ArgumentParser) -> None:
    """For any command that may track a clip."""
    add = parser.add_argument
    add("clip", type=Path, metavar="CLIP", help="a movie, or a folder or any file of an image sequence")
    add("--no-movie", dest="movie", action="store_false", help="skip overlay.mp4")
    add_colour_space(parser)
    add_no_textures(parser)


def _track(options: Namespace, progress: Progress) -> list[str]:
    """It writes as it goes, so that it can resume."""
    from ..jobs.hints import gather_hints
    from ..jobs.track import track
    from ..model.prior import load_prior
    from ..result.reading import read_source

    check_output(options.output)
    if options.motion:
        return _drive(options, progress)
    tracked = track(
        options.clip,
        options.output,
        mouth=options.mouth and read_source(options.mouth),
        prior=options.prior and load_prior(options.prior),
        frames=options.frames,
        keep=options.keep,
        hints=gather_hints(options.hints, options.missing, options.measure, (), (), options.colour_space),
        texture_size=options.texture_size,
        movie=options.movie,
        labels=options.save_labels,
        progress=progress,
    )
    return summary(tracked, options.output)


def _drive(options: Namespace, progress: Progress) -> list[str]:
    from ..jobs.track import drive
    from ..media.footage import open_footage
    from ..result.reading import read_result, read_source
    from ..result.writing import write_result

    if not options.mouth or options.frames or options.hints:
        raise InputError("--motion moves the teeth of --mouth as they are", "give that, and no --frames or --hints")
    driven = drive(read_source(options.mouth), read_result(options.motion, textures=False))
    footage, track = open_footage(options.clip.resolve()), driven.track
    assert track
    if footage.size != track.size:
        raise InputError(f"is not the size of the clip that {options.motion} tracks", "give that one", options.clip)
    driven = replace(
        driven, track=replace(track, clip=str(footage.path), movie=options.movie, labels=options.save_labels)
    )
    write_result(driven, options.output, progress)
    return summary(driven, options.output)


def frame_range(text: str) -> range:
    first, _, last = text.partition("-")
    if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last)):
        raise ArgumentTypeError("give the first and the last, as 1001-1100")
    return range(int(first), int(last) + 1)
