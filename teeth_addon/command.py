"""`blender --command cuspid`: the `cuspid` command, which can then attach, export, save a .blend and render."""

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

import bpy

from ..core import cli
from ..core.bridge import MAP_FORMATS, MAP_SIZE, MAP_SIZES, ROWS, SOFT_PARTS, Delivery
from ..core.errors import InputError
from .blender.colour_spaces import using_scene_config
from .features.export.formats import FORMATS
from .features.export.request import Request
from .state.attachment import TONGUES
from .state.paths import resolve_argument
from .state.settings import Scene, current_context, work_done
from .ui.jobs import Job, Steps

RENDER_WIDTH = 640
RENDER_WIDTHS = range(32, 4097)


def parser() -> cli.Parser:
    extras = cli.Parser(add_help=False)
    add = extras.add_argument
    add("--render", type=_file(".png", ".jpg"), metavar="FILE", help="render a picture of the mouth beside a photo")
    add("--render-view", metavar="NAME", help="that photo; default: the most frontal")
    add("--render-width", type=_width, metavar="PX", help=f"of each of three panels; default: {RENDER_WIDTH}")
    _add_delivery(extras)
    top = cli.Parser("blender --command cuspid")
    about = "build the scene from a result folder"
    commands = cli.add_commands(top, extras)
    opener = commands.add_parser("open", parents=[extras], help=about, description=about)
    opener.add_argument("output", type=Path, metavar="RESULT")
    about = "attach, export or save the mouth that is already in the .blend"
    deliver = commands.add_parser("deliver", help=about, description=about)
    deliver.set_defaults(render=None, render_view=None, render_width=None)
    _add_delivery(deliver)
    for each in (opener, deliver):
        each.add_argument("--without", choices=SOFT_PARTS, action="append", default=[], help="switch this part off")
    return top


def _add_delivery(parser: cli.Parser) -> None:
    add = parser.add_argument
    add("--blend", type=_file(".blend"), metavar="FILE", help="save the scene, with the mouth in it")
    add("--export", type=_file(*FORMATS), action="append", default=[], metavar="FILE", help="repeat it for more files")
    add("--export-frames", type=int, nargs=2, metavar=("A", "B"), help="default: all that are keyed")
    add("--export-maps", type=str.lower, choices=MAP_FORMATS, help="bake 16-bit maps for them; default: the JPEGs")
    add("--export-map-size", type=int, choices=MAP_SIZES, help=f"of each of those maps; default: {MAP_SIZE}")
    add("--export-udim", action="store_true", help="make those maps one set, with a tile for each atlas")
    add("--export-levels", action="store_true", help="also write three levels of detail beside each file")
    add("--stl-row", choices=ROWS, help="default: both, biting")
    add("--join-rows", action="store_true", help="one mesh for each row")
    add("--shape-keys", action="store_true", help="add ARKit's four for the jaw")
    add("--attach", metavar="OBJECT", help="put the mouth in this armature or head of the .blend")
    add("--old-teeth", default="", metavar="OBJECT", help="its teeth, if they are not found")
    add(
        "--bones",
        nargs=2,
        default=(),
        metavar=("HEAD", "JAW"),
        help="the bones that carry the rows, if they are not found",
    )
    add("--tongue", type=str.lower, choices=[name.lower() for name, *_ in TONGUES], help="whose to keep; default: auto")
    add("--corners", type=float, nargs=6, metavar=tuple("XYZXYZ"), help="place it by the mouth's corners, in the world")


def main(argv: list[str]) -> int:
    cli.limit_threads()
    options = parser().parse_args(list(map(resolve_argument, argv)))
    try:
        needs_scene = "blend" in options and _check(options)
        with using_scene_config():
            if "job" in options and (code := cli.run(options)):
                return code
        with cli.cancelled_by_sigterm():
            if options.command == "deliver":
                _switch_off(current_context().scene, options)
                _deliver(current_context().scene, options)
                _save(options)
            elif needs_scene or options.command == "open":
                _open(options)
    except InputError as error:
        return cli.fail(error, cli.REFUSED)
    except (OSError, RuntimeError) as error:  # Blender's operators raise the second when they cannot write.
        return cli.fail(cli.explained(error))
    except KeyboardInterrupt:
        return cli.fail("cancelled")
    return 0


def _check(options: Namespace) -> bool:
    """Refuse before any long work what would be refused or ignored after it. Return whether a scene is needed."""
    from ..core.bridge.scene import check_savable
    from .features.export.blend import check_blend

    stls = [path for path in options.export if path.suffix.lower() == ".stl"]
    animated = len(options.export) > len(stls)
    is_saved = options.blend or animated
    for flag, given, needed, remedy in (
        ("--render-width", options.render_width, options.render, "--render"),
        ("--render-view", options.render_view, options.render or (options.blend and not bpy.data.filepath), "--render"),
        ("--export-frames", options.export_frames, animated, "an --export other than STL"),
        ("--export-maps", options.export_maps, animated, "an --export other than STL"),
        ("--export-levels", options.export_levels, animated, "an --export other than STL"),
        ("--export-map-size", options.export_map_size, options.export_maps, "--export-maps"),
        ("--export-udim", options.export_udim, options.export_maps, "--export-maps"),
        ("--stl-row", options.stl_row, stls, "--export FILE.stl"),
        ("--join-rows", options.join_rows, is_saved, "--blend or an --export other than STL"),
        ("--shape-keys", options.shape_keys, is_saved, "--blend or an --export other than STL"),
        ("--old-teeth", options.old_teeth, options.attach, "--attach"),
        ("--bones", options.bones, options.attach, "--attach"),
        ("--tongue", options.tongue, options.attach, "--attach"),
        ("--corners", options.corners, options.attach, "--attach"),
    ):
        if given and not needed:
            raise InputError(f"{flag} would change nothing", f"add {remedy}")
    for path in filter(None, [*options.export, options.render]):
        check_savable(path)
    if options.blend:
        check_blend(options.blend)
    for name in (options.attach, options.old_teeth):
        if name and not (bpy.data.filepath and name in bpy.context.scene.objects):
            raise InputError("the scene has no such object", "name the character's .blend before --command", name)
    needs_scene = bool(options.blend or options.export or options.attach or options.render)
    if options.command == "deliver" and not needs_scene:
        raise InputError("nothing would be written", "add --export FILE or --blend FILE")
    if options.command == "deliver" and not current_context().scene.cuspid.mouth:
        raise InputError("the scene has no mouth", "name a .blend that has one before --command, or use open")
    return needs_scene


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
    """Build the result in the .blend that Blender was given, or else in an empty scene that gets lights."""
    from ..core.bridge.scene import saving
    from .features.export import preview
    from .scene.cameras import frontal_view
    from .scene.opening import open_result

    is_new = not bpy.data.filepath
    if is_new:
        bpy.ops.wm.read_homefile(use_empty=True)
    scene = current_context().scene
    scene.cuspid.footage.set_scene |= is_new
    result = open_result(scene, options.output)
    _switch_off(scene, options)
    work_done(scene)
    views = {view.name: view for view in result.fitted_views}
    view = views.get(options.render_view) if options.render_view else frontal_view(result)
    if options.render_view and view is None:
        remedy = f"choose among {', '.join(views)}" if views else "leave it out"
        raise InputError(f"--render-view {options.render_view}: is no fitted view", remedy)
    if options.render:
        picture = preview.render_preview(scene.cuspid.mouth, result, view, options.render_width or RENDER_WIDTH)
        with saving(options.render) as draft:
            picture.save(draft, quality=92)
    _deliver(scene, options)
    if is_new:
        preview.furnish(scene, result, view)
    _save(options)


def _switch_off(scene: Scene, options: Namespace) -> None:
    for name in vars(options).get("without", ()):
        setattr(scene.cuspid.mouth.cuspid_soft, name, False)


def _deliver(scene: Scene, options: Namespace) -> None:
    from .features.character import actions as character
    from .scene import rows, stand_ins
    from .state.stored import active_mouth

    mouth = active_mouth(scene)
    if options.attach:
        character.choose(mouth, options.attach, options.old_teeth, *options.bones)
        if options.tongue:
            mouth.cuspid_delivery.whose_tongue = options.tongue.upper()
        character.attach(scene, mouth, options.corners and (options.corners[:3], options.corners[3:]))
        print(*character.report(mouth), sep="\n", file=sys.stderr)
    if options.shape_keys:
        character.add_shape_keys(mouth)
    if options.join_rows:
        stand_ins.hide(mouth)
        rows.join(mouth)
    work_done(scene)
    if mouth.cuspid_design.fault:
        raise InputError(mouth.cuspid_design.fault)
    if options.export:
        _export(scene, options)


def _export(scene: Scene, options: Namespace) -> None:
    from .features.export.actions import export

    size = options.export_map_size or MAP_SIZE
    request = Request(
        options.export,
        frames=range(options.export_frames[0], options.export_frames[1] + 1) if options.export_frames else None,
        rows=[options.stl_row] if options.stl_row else ROWS,
        maps=Delivery(options.export_maps, size, options.export_udim) if options.export_maps else None,
        levels=options.export_levels,
    )

    def steps(job: Job) -> Steps:
        for remark in (yield from export(job, request)):
            print(remark, file=sys.stderr)

    Job(scene, steps).advance(wait=True)


def _save(options: Namespace) -> None:
    from .features.export.blend import save_blend

    if options.blend:
        save_blend(options.blend)
