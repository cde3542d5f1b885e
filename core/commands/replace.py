"""`cuspid replace`."""

from argparse import Namespace
from pathlib import Path

from ..runtime.progress import Progress
from .common import AddCommand, frame_range


def add_to(command: AddCommand) -> None:
    parser = command("replace", _replace, "put other teeth into a tracked shot", texture_size=None)
    add = parser.add_argument
    add("result", type=Path, metavar="RESULT", help="the track of the shot, with the teeth that it shows")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the folder to write the frames to")
    add("--frames", type=frame_range, metavar="A-B", help="only these. The other frames in OUT are kept")
    add("--clear", action="store_true", help="with --frames: remove those other frames")
    add("--clip", type=Path, metavar="CLIP", help="the footage, if it has moved since it was tracked")
    add("--lip-matte", type=Path, metavar="CLIP", help="your matte in place of Cuspid's; white hides the teeth")
    add("--add-matte", type=Path, metavar="CLIP", help="a matte of what else hides them, such as a finger")
    add = parser.either(required=True)
    add("--mouth", type=Path, metavar="RESULT", help="the new teeth: restored, edited or someone else's")
    add("--stages", action="store_true", help="draw no teeth: write what Blender needs to render any")


def _replace(options: Namespace, progress: Progress) -> list[str]:
    from ..jobs.replace import replace_teeth
    from ..jobs.stages import write_stages
    from ..result.reading import read_result

    result = read_result(options.result)
    shot = {name: getattr(options, name) for name in ("frames", "clip", "lip_matte", "add_matte")}
    if options.stages:
        return write_stages(result, options.output, **shot, progress=progress)
    return replace_teeth(
        result, read_result(options.mouth), options.output, **shot, clear=options.clear, progress=progress
    )
