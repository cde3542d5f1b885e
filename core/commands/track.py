"""`cuspid track` and `cuspid lips`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..jobs import AUTO
from ..runtime.progress import Progress
from . import common
from .common import AddCommand, frame_range, hints_of, prior_of, summarising
from .parser import Parser

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    parser = command("track", summarising(_track), "follow the head and the jaw through footage", texture_size=AUTO)
    add, either = parser.add_argument, parser.either()
    either("--mouth", type=Path, metavar="RESULT", help="track these teeth. Default: fit them to the best frames")
    either("--prior", type=Path, metavar="FILE", help="tooth statistics to fit them with, in place of Cuspid's")
    frames = add("--frames", type=frame_range, metavar="A-B", help="only these. The rest of a track in OUT is kept")
    either = parser.either()
    keep = either("--keep", type=Path, metavar="RESULT", help="take that rest from here instead")
    either("--retrack", action="store_true", help="keep nothing of what OUT holds")
    motion = add("--motion", type=Path, metavar="RESULT", help="track nothing: give --mouth this track of the clip")
    hints = add("--hints", type=Path, metavar="FILE", help="the person to follow, the lens or a head track, as JSON")
    common.add_missing(parser)
    common.add_present(parser)
    common.add_measure(parser)
    common.add_without(parser)
    add("--save-labels", action="store_true", help="write the teeth's FDI numbers per pixel, for every frame")
    _add_clip_options(parser)
    parser.refuse(motion, lambda options: not options.mouth, "it moves the teeth of --mouth, so give that too")
    for option in (frames, hints):
        parser.refuse(option, lambda options: options.motion, "with --motion nothing is tracked, so leave it out")
    parser.refuse(keep, lambda options: not options.frames, "it is for the frames outside --frames, so give those")

    about = "find the lips in footage: a holdout matte and a depth map for each frame"
    parser = command("lips", summarising(_lips), about, texture_size=AUTO)
    either = parser.either()
    either("--track", type=Path, metavar="RESULT", help="the clip's track. Default: the one in OUT, or else track it")
    either("--hints", type=Path, metavar="FILE", help="for tracking it, as for track")
    retrack = parser.add_argument("--retrack", action="store_true", help="track it even if OUT holds a track")
    _add_clip_options(parser)
    parser.refuse(retrack, lambda options: options.track, "with --track nothing is tracked, so leave it out")


def _add_clip_options(parser: Parser) -> None:
    add = parser.add_argument
    add("clip", type=Path, metavar="CLIP", help="a movie, or a folder or any file of an image sequence")
    add("--no-movie", dest="movie", action="store_false", help="skip overlay.mp4")
    common.add_colour_space(parser)
    common.add_no_textures(parser)


def _track(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.track import track
    from ..result.reading import read_source

    if options.motion:
        return _drive(options, progress)
    return track(
        options.clip,
        options.output,
        mouth=options.mouth and read_source(options.mouth),
        prior=prior_of(options),
        frames=options.frames,
        keep=options.keep,
        retrack=options.retrack,
        hints=hints_of(options),
        texture_size=options.texture_size,
        movie=options.movie,
        labels=options.save_labels,
        without=options.without,
        progress=progress,
    )


def _drive(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.known_mouth import as_hinted, with_texture_size
    from ..jobs.track import drive
    from ..result.clip import on_clip
    from ..result.reading import read_result, read_source
    from ..result.writing import write_result

    hints, mouth = hints_of(options), read_source(options.mouth)
    tracked = read_result(options.motion, textures=False)
    track = replace(on_clip(tracked, options.clip, hints.space_of()), movie=options.movie, labels=options.save_labels)
    driven = drive(with_texture_size(as_hinted(mouth, hints), options.texture_size), replace(tracked, track=track))
    write_result(driven, options.output, progress, without=options.without)
    return driven


def _lips(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.lips import lips

    return lips(
        options.clip,
        options.output,
        track=options.track,
        retrack=options.retrack,
        hints=hints_of(options) if options.hints or options.colour_space else None,
        texture_size=options.texture_size,
        movie=options.movie,
        progress=progress,
    )
