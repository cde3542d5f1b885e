"""`cuspid lips`."""

from argparse import Namespace
from pathlib import Path

from ..runtime.progress import Progress
from .common import AddCommand, summary
from .track import add_clip_options


def add_to(command: AddCommand) -> None:
    parser = command("lips", _lips, "find the lips in footage: a holdout matte and a depth map for each frame")
    add = parser.add_argument
    either = parser.add_mutually_exclusive_group().add_argument
    either("--track", type=Path, metavar="RESULT", help="the clip's track. Default: the one in OUT, or else track it")
    either("--hints", type=Path, metavar="FILE", help="for tracking it, as for track")
    add("--retrack", action="store_true", help="without --track: track it even if OUT holds a track")
    add_clip_options(parser)


def _lips(options: Namespace, progress: Progress) -> list[str]:
    from ..jobs.hints import gather_hints
    from ..jobs.lips import lips

    is_hinted = options.hints or options.colour_space
    found = lips(
        options.clip,
        options.output,
        track=options.track,
        retrack=options.retrack,
        hints=gather_hints(options.hints, "", "", (), (), options.colour_space) if is_hinted else None,
        texture_size=options.texture_size,
        movie=options.movie,
        progress=progress,
    )
    return summary(found, options.output)
