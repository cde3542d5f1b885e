"""`blender --command cuspid`: the `cuspid` command, which can then also save a .blend and render a picture."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

import bpy

from ..core import cli
from ..core.errors import InputError

RENDER_WIDTHS = range(32, 4097)


def parser() -> cli.Parser:
    extras = cli.Parser(add_help=False)
    add = extras.add_argument
    add("--blend", type=_file(".blend"), metavar="FILE", help="save the scene, with the mouth in it")
    add("--render", type=_file(".png", ".jpg"), metavar="FILE", help="render a picture of the mouth beside a photo")
    add("--render-view", metavar="NAME", help="that photo; default: the most frontal")
    add("--render-width", type=_width, default=640, metavar="PX", help="of each of three panels; default: %(default)s")
    top = cli.Parser("blender --command cuspid")
    about = "build the scene from a result folder"
    opener = cli.add_commands(top, extras).add_parser("open", parents=[extras], help=about, description=about)
    opener.add_argument("output", type=Path, metavar="RESULT")
    return top


def main(argv: list[str]) -> int:
    options = parser().parse_args(argv)
    if options.command != "open" and (code := cli.run(options)):
        return code
    try:
        if options.command == "open" or options.blend or options.render:
            _deliver(options)
    except InputError as error:
        return cli.fail(error, cli.REFUSED)
    except (OSError, RuntimeError) as error:  # Blender's operators raise the second when they cannot write.
        return cli.fail(error)
    return 0


def _file(*suffixes: str) -> Callable[[str], Path]:
    def checked(text: str) -> Path:
        if Path(text).suffix.lower() not in suffixes:
            raise ArgumentTypeError(f"{text} must end in {' or '.join(suffixes)}")
        return Path(text).absolute()

    return checked


def _width(text: str) -> int:
    if not (text.isdecimal() and int(text) in RENDER_WIDTHS):
        raise ArgumentTypeError(f"give {RENDER_WIDTHS[0]} to {RENDER_WIDTHS[-1]} pixels")
    return int(text)


def _deliver(options: Namespace) -> None:
    """Into the .blend that Blender was given, or else into an empty scene with lights."""
    from . import preview, viewport
    from .cameras import look_through
    from .steps import open_result

    fresh = not bpy.data.filepath
    if fresh:
        bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.cuspid.footage.set_scene |= fresh
    result = open_result(scene, options.output)
    mouth, views = scene.cuspid.mouth, {view.name: view for view in result.fitted_views}
    view = views.get(options.render_view or preview.frontal_view(result).name)
    if view is None:
        raise InputError(f"--render-view {options.render_view}: choose a fitted view: {', '.join(views)}")
    if fresh:
        if not result.track:
            look_through(scene, mouth, view.name)
        preview.light(scene, scene.camera)
        for screen in bpy.data.screens:
            viewport.frame(screen, mouth)
    if options.blend:
        options.blend.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(options.blend), compress=True)
    if options.render:
        options.render.parent.mkdir(parents=True, exist_ok=True)
        preview.render_preview(mouth, result, view, options.render_width).save(options.render, quality=92)
