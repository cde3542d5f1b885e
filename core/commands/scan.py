"""`cuspid scan`, `cuspid learn` and `cuspid landmarks`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.numbers import ROWS
from ..runtime.progress import Progress
from .common import AddCommand, add_missing, add_no_textures, add_without, prior_of, writing

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    parser = command("scan", writing(_scan), "number the teeth of a dental scan, and fit teeth and gums to it")
    add = parser.add_argument
    add("meshes", type=Path, nargs="+", metavar="MESH", help="an STL, PLY or OBJ of one row, or one of each")
    add("--row", choices=ROWS, help="which row the first is; default: tell from its teeth")
    add_missing(parser)
    add("--prior", type=Path, metavar="FILE", help="tooth statistics to use in place of Cuspid's")
    add_no_textures(parser)
    add_without(parser)

    add = command("learn", _learn, "estimate a prior from a folder of scans", texture_size=None).add_argument
    add("folder", type=Path, metavar="SCANS_DIR", help="one row to a file, with Teeth3DS labels beside it or not")
    add("-o", "--output", type=Path, required=True, metavar="PRIOR", help="the .npz file to write, for --prior")

    add = command("landmarks", _landmarks, "discover landmarks on registered shapes", texture_size=None).add_argument
    add("shapes", type=Path, nargs="+", metavar="SHAPES", help="result folders, meshes of one topology, or an .npy")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the folder to write")


def _scan(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.scan import scan

    return scan(
        options.meshes,
        row=options.row,
        missing=options.missing,
        prior=prior_of(options),
        texture_size=options.texture_size,
        progress=progress,
    )


def _learn(options: Namespace, progress: Progress) -> list[str]:
    from ..jobs.learn import check_prior_path, learn, write_prior

    check_prior_path(options.output)
    learnt = learn(options.folder, progress=progress)
    write_prior(learnt.prior, options.output)
    return [
        *(f"skipped {path}: {reason}" for path, reason in learnt.skipped.items()),
        f"{options.output}: learnt from {len(learnt.used)} of {len(learnt.used) + len(learnt.skipped)} scans",
        *learnt.remarks,
    ]


def _landmarks(options: Namespace, progress: Progress) -> list[str]:
    from ..jobs.landmarks import FOUND, discover_landmarks, prepare_landmarks_folder, write_landmarks

    notes = prepare_landmarks_folder(options.output)
    found = discover_landmarks(options.shapes, progress=progress)
    write_landmarks(found, options.output)
    count = sum(len(each.landmarks.vertices) for each in found.values())
    return [*notes, f"{options.output}: {count} landmarks, in {FOUND}"]
