"""`blender --command cuspid`: the `cuspid` command, which can then attach, export, save a .blend and render."""

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

import bpy

from ..core import cli
from ..core.errors import InputError
from .colour import as_the_scene
from .formats import FORMATS
from .paths import beside_the_blend

RENDER_WIDTHS = range(32, 4097)


def parser() -> cli.Parser:
    extras = cli.Parser(add_help=False)
    add = extras.add_argument
    add("--render", type=_file(".png", ".jpg"), metavar="FILE", help="render a picture of the mouth beside a photo")
    add("--render-view", metavar="NAME", help="that photo; default: the most frontal")
    add("--render-width", type=_width, default=640, metavar="PX", help="of each of three panels; default: %(default)s")
    _add_delivery(extras)
    top = cli.Parser("blender --command cuspid")
    about = "build the scene from a result folder"
    commands = cli.add_commands(top, extras)
    opener = commands.add_parser("open", parents=[extras], help=about, description=about)
    opener.add_argument("output", type=Path, metavar="RESULT")
    about = "attach, export or save the mouth that is already in the .blend"
    _add_delivery(commands.add_parser("deliver", help=about, description=about))
    return top


def _add_delivery(parser: cli.Parser) -> None:
    add = parser.add_argument
    add("--blend", type=_file(".blend"), metavar="FILE", help="save the scene, with the mouth in it")
    add("--export", type=_file(*FORMATS), action="append", default=[], metavar="FILE", help="repeat it for more files")
    add("--export-frames", type=int, nargs=2, metavar=("A", "B"), help="default: all that are keyed")
    add("--stl-row", choices=("upper", "lower"), help="default: both, biting")
    add("--join-rows", action="store_true", help="one mesh for each row")
    add("--shape-keys", action="store_true", help="add ARKit's four for the jaw")
    add("--attach", metavar="OBJECT", help="put the mouth in this armature or head of the .blend")
    add("--old-teeth", default="", metavar="OBJECT", help="its teeth, if no name says which they are")
    add("--bones", nargs=2, default=("", ""), metavar=("HEAD", "JAW"), help="for rigs other than Rigify and CC")
    add("--corners", type=float, nargs=6, metavar=tuple("XYZXYZ"), help="place it by the mouth's corners, in the world")


def main(argv: list[str]) -> int:
    cli.limit_threads()
    options = parser().parse_args(list(map(beside_the_blend, argv)))
    try:
        wanted = "blend" in options and _check(options)
        with as_the_scene():
            if "job" in options and (code := cli.run(options)):
                return code
        with cli.cancelled_by_sigterm():
            if options.command == "deliver":
                if not bpy.context.scene.cuspid.mouth:
                    raise InputError(
                        "the scene has no mouth", "name a .blend that has one before --command, or use open"
                    )
                _deliver(bpy.context.scene, options)
            elif wanted or options.command == "open":
                _open(options)
    except InputError as error:
        return cli.fail(error, cli.REFUSED)
    except (OSError, RuntimeError) as error:  # Blender's operators raise the second when they cannot write.
        return cli.fail(cli.explained(error))
    except KeyboardInterrupt:
        return cli.fail("cancelled")
    return 0


def _check(options: Namespace) -> bool:
    """Refuse before any long work what is bound to be refused after it. Returns whether a scene is needed."""
    from ..core.storage.saving import check_savable
    from .blends import check_blend

    for path in filter(None, [*options.export, getattr(options, "render", None)]):
        check_savable(path)
    if options.blend:
        check_blend(options.blend)
    if not options.attach and (options.old_teeth or any(options.bones) or options.corners):
        raise InputError("--old-teeth, --bones and --corners describe a character", "name it with --attach")
    for name in (options.attach, options.old_teeth):
        if name and not (bpy.data.filepath and name in bpy.context.scene.objects):
            raise InputError(f"{name}: the scene has no such object", "name the character's .blend before --command")
    if options.command == "deliver" and not (options.blend or options.export or options.attach):
        raise InputError("nothing would be written", "add --export FILE or --blend FILE")
    return bool(options.blend or options.export or options.attach or getattr(options, "render", None))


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


def _open(options: Namespace) -> None:
    """Into the .blend that Blender was given, or else into an empty scene with lights."""
    from ..core.storage.saving import saving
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
    view = views.get(options.render_view) if options.render_view else preview.frontal_view(result)
    if options.render_view and view is None:
        raise InputError(f"--render-view {options.render_view}: choose a fitted view: {', '.join(views) or 'none'}")
    if options.render:
        picture = preview.render_preview(mouth, result, view, options.render_width)
        with saving(options.render) as draft:
            picture.save(draft, quality=92)
    _deliver(scene, options, save=not fresh)
    if fresh:
        if view is None:
            preview.add_front_camera(scene, mouth, result)
        elif not result.track:
            look_through(scene, mouth, view.name)
        preview.light(scene, scene.camera)
        for screen in bpy.data.screens:
            viewport.frame(screen, mouth)
        _save(options)


def _deliver(scene: bpy.types.Scene, options: Namespace, save: bool = True) -> None:
    from ..core.model.numbers import ROWS
    from . import rows
    from .export import export
    from .stored import active

    mouth = active(scene)
    if options.attach or options.shape_keys:
        from .character import attach

        if options.attach:
            attach.choose(mouth, options.attach, options.old_teeth, *options.bones)
            attach.attach(scene, mouth, options.corners and (options.corners[:3], options.corners[3:]))
            print(*attach.report(mouth), sep="\n", file=sys.stderr)
        if options.shape_keys:
            attach.add_shape_keys(mouth)
    if options.join_rows:
        rows.join(mouth)
    frames = range(options.export_frames[0], options.export_frames[1] + 1) if options.export_frames else None
    for path in options.export:
        export(scene, mouth, path, frames, [options.stl_row] if options.stl_row else ROWS)
    if save:
        _save(options)


def _save(options: Namespace) -> None:
    from .blends import save_blend

    if options.blend:
        save_blend(options.blend)
