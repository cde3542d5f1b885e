"""`cuspid export`."""

from argparse import Namespace
from pathlib import Path

from ..delivery import LEVELS, MAP_FORMATS, MAP_SIZE, MAP_SIZES
from ..errors import InputError
from ..model.soft import SOFT_ATLASES
from ..runtime.progress import Progress
from .common import AddCommand, add_without
from .parser import typed

MOST_GAIN = 16


def add_to(command: AddCommand) -> None:
    parser = command("export", _export, "write 16-bit maps, UDIMs and levels of detail", texture_size=None)
    add = parser.add_argument
    add("result", type=Path, metavar="RESULT", help="a result folder")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the folder to write them to")
    add("--maps", type=str.lower, choices=MAP_FORMATS, default=MAP_FORMATS[0], help="default: %(default)s")
    add("--map-size", type=int, choices=MAP_SIZES, default=MAP_SIZE, help="of each map or tile; default: %(default)s")
    add("--udim", action="store_true", help="one set of maps for the whole mouth, with a tile for each atlas")
    counts = ", ".join(str(level.triangles) for level in LEVELS.values())
    add("--levels", action="store_true", help=f"also levels of detail of {counts} triangles, with their normal maps")
    about = "multiply an atlas's linear colour; repeat it"
    add("--tint", dest="tints", type=_tint, action="append", default=[], metavar="teeth=1,0.9,0.8", help=about)
    add_without(parser)
    add = parser.either()
    add("--view", dest="views", action="append", metavar="NAME", help="bake from this view; repeat it. Default: all")
    add("--stored", action="store_true", help="use the result's own maps, and bake none")


@typed
def _tint(text: str) -> tuple[str, tuple[float, ...]]:
    atlas, _, numbers = text.partition("=")
    gain = tuple(map(float, numbers.split(","))) if numbers.count(",") == 2 else ()
    if not (gain and all(0 <= each <= MOST_GAIN for each in gain)):
        raise InputError(f"give an atlas and three numbers from 0 to {MOST_GAIN}, as teeth=1,0.9,0.8")
    return atlas, gain


def _export(options: Namespace, progress: Progress) -> list[str]:
    from ..jobs.export import export, has_photos
    from ..result.reading import TEXTURES, read_result, read_source
    from ..result.soft import leaving_out
    from ..storage.manifest import OF_RESULT, own_files, read_manifest
    from ..surface.textures import load_maps, texture_path

    if len(tints := dict(options.tints)) < len(options.tints):
        raise InputError("--tint is given twice for one atlas", "give it once")
    result = read_result(options.result)
    listed = {name for name in read_manifest(options.result / OF_RESULT) if name.startswith(f"{TEXTURES}/")}
    is_painted = bool(result.textures and listed - own_files(options.result, listed)) and not options.views
    stored = options.stored or is_painted
    if has_photos(result) and not stored:
        result = read_source(options.result, textures=False)
    result = leaving_out(result, options.without)
    wanted = {"maps": options.maps, "size": options.map_size, "udim": options.udim, "levels": options.levels}
    folder = options.result / TEXTURES
    kept = (atlas for atlas in SOFT_ATLASES if stored and texture_path(folder, atlas, "colour").exists())
    sources = {"stored": stored, "views": options.views, "soft_maps": {each: load_maps(folder, each) for each in kept}}
    lines = export(result, options.output, **wanted, **sources, tints=tints, progress=progress)
    return ["The result's maps have been painted on, so they were not baked again", *lines] if is_painted else lines
