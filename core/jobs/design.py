"""Apply a design to a result, or read one from a file."""

from dataclasses import replace
from pathlib import Path

from ..design import DESIGN_FILE
from ..design.draft import Draft, Person
from ..design.handles import Sketch
from ..design.treating import treated
from ..design.veneers import drawn_afresh
from ..model.design import Design
from ..model.mouth import View, check_topology
from ..result.reading import read_result
from ..result.reconstruction import Designed, Reconstruction
from ..runtime.progress import Progress, part, silent
from . import AUTO, TextureSize
from .hints import read_json
from .known_mouth import with_texture_size
from .restore import restore


def design(
    result: Reconstruction, design: Design, *, texture_size: TextureSize = AUTO, progress: Progress = silent
) -> Reconstruction:
    """Return the result with this design in place of any that it has. An empty design gives the mouth as it was.

    A `texture_size` of None keeps no textures. Writing the result draws its previews.
    """
    before = result.undesigned
    check_topology(before.mouth)
    track = before.track and replace(before.track, movie=False, labels=False)
    before = with_texture_size(replace(before, track=track), texture_size)
    if not design:
        return before
    start = _restored(before, design, part(progress, 0, 0.6))
    progress(0.6, "Designing")
    draft = _first_draft(start, design)
    if start is before:  # The present shade is read from the result's own maps, even if they are not to be kept.
        draft = replace(draft, person=replace(draft.person, textures=result.undesigned.textures or start.textures))
    draft = treated(draft, design)
    teeth = draft.mouth.teeth.keys()
    return replace(
        start,
        mouth=draft.mouth,
        textures=draft.textures,
        photographed=start.photographed or start.mouth,
        seen=start.seen & teeth,
        uncertainty_mm={fdi: start.uncertainty_mm[fdi] for fdi in teeth},
        confidence={fdi: start.confidence[fdi] for fdi in teeth},
        designed=Designed(
            design,
            before,
            (drawn_afresh(draft) | draft.mended) & teeth,
            dict(draft.shades),
            draft.remarks,
            draft.braces,
        ),
    )


def sketch(result: Reconstruction, design: Design, view: View) -> Sketch:
    """Return a sketch, on a fitted view, of this design and of any that its handles make of it."""
    assert view.camera
    start = _restored(replace(result.undesigned, textures=None), design, silent)
    return Sketch(_first_draft(start, design), design, view.camera)


def _restored(result: Reconstruction, design: Design, progress: Progress) -> Reconstruction:
    if not (teeth := {fdi for each in design.treatments if each.kind == "restore" for fdi in each.teeth}):
        return result
    size = len(result.textures.teeth.colour) if result.textures else None
    return restore(result, teeth, alternatives=0, texture_size=size, progress=progress)


def _first_draft(start: Reconstruction, design: Design) -> Draft:
    """Return a result as the design's treatments take it, with the other mouths that they name."""
    paths = {str(each.settings["like"]) for each in design.treatments if "like" in each.settings}
    references = {path: read_result(path).mouth for path in paths}
    for mouth in references.values():
        check_topology(mouth)
    known = start.statistics, start.seen, start.fitted_views, start.mattes, start.photos
    shades = start.restoration.shades if start.restoration else {}
    return Draft(Person(start.mouth, *known, references, start.textures, shades), start.mouth, start.textures)


def read_design(path: Path | str) -> Design:
    """Read a design from a JSON file, or from a result folder that has one."""
    file = Path(path, DESIGN_FILE) if Path(path).is_dir() else Path(path)
    return read_json(file, Design.from_json, "treatments")
