"""The sketch over a design's preview: its outlines and handles, and what a drag makes of them."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ....core.bridge import KINDS, Design
from ....core.bridge.design import Handle, Sketch, dragged, sketch
from ....core.bridge.scene import Array
from ....core.errors import InputError
from ...scene import results
from ...scene.design import designing, showing
from ...state.settings import Scene
from ...state.stored import active_mouth

LABELS = {name: each.label for kind in ("veneers", "reshape") for name, each in KINDS[kind].settings.items()}
LEAST_PX_PER_MM = 1e-3
"""A handle that would move less than this points at the camera, and cannot be dragged."""


@dataclass(eq=False)
class Drawing:
    """A `design` as the `lines` and `handles` of its sketch. The handle at `held` is being dragged."""

    sketch: Sketch
    design: Design
    lines: dict[int | str, Array]
    handles: list[Handle]
    held: tuple[str, int | None] | None = None

    def show(self, design: Design) -> None:
        plain = designing.with_paths(design)
        self.design, self.lines, self.handles = design, self.sketch.outlines(plain), self.sketch.handles(plain)

    def nearest(self, pixel: Array, reach_px: float) -> Handle | None:
        near = [each for each in self.handles if np.linalg.norm(each.per_mm) > LEAST_PX_PER_MM]
        found = min(near, key=lambda each: np.linalg.norm(each.pixel - pixel), default=None)
        return found if found and np.linalg.norm(found.pixel - pixel) < reach_px else None


_drawings: dict[Hashable, Drawing | None] = {}
"""A cache that holds only its latest entry. A list that is refused has None."""


def drawing_of(scene: Scene, view: str) -> Drawing:
    """Return the sketch of the list's design on a fitted view."""
    if not (drawing := _drawings.get(key := _key(scene, view))):
        _drawings.clear()
        _drawings[key] = None
        mouth = active_mouth(scene)
        design = mouth.cuspid_design.listed_design()
        made = sketch(designing.source_of(mouth), designing.with_paths(design), results.fitted_view(mouth, view))
        drawing = Drawing(made, design, {}, [])
        drawing.show(design)
        _drawings[key] = drawing
    return drawing


def is_sketched(scene: Scene) -> bool:
    return _key(scene, scene.cuspid.previewed) in _drawings


def shown_drawing(scene: Scene) -> Drawing | None:
    """Return the preview's sketch if it is ready. This changes no data, so a viewport may call it as it draws."""
    return _drawings.get(_key(scene, scene.cuspid.previewed))


def drag(drawing: Drawing, start: Design, handle: Handle, by_px: Array) -> float:
    """Redraw the sketch with a handle moved this far from where it was in `start`, and return its value."""
    value = float(handle.value + by_px @ handle.per_mm / (handle.per_mm @ handle.per_mm))
    drawing.show(dragged(start, handle, value))
    return value


def move_handle(scene: Scene, view: str, name: str, tooth: int, value: float) -> None:
    """Give a handle this value, in the list, and apply that."""
    drawing, mouth = drawing_of(scene, view), active_mouth(scene)
    if not (found := [each for each in drawing.handles if (each.name, each.fdi or 0) == (name, tooth)]):
        remedy = "move the width, length or gum of a front tooth, or the midline or curve of veneers"
        raise InputError(f"has no handle {name!r}{f' on tooth {tooth}' if tooth else ''}", remedy, view)
    design = dragged(mouth.cuspid_design.listed_design(), found[0], value)
    showing.apply(mouth, design)
    mouth.cuspid_design.fill(design)
    drawing.show(design)
    _drawings.clear()
    _drawings[_key(scene, view)] = drawing


def _key(scene: Scene, view: str) -> Hashable:
    mouth = scene.cuspid.mouth
    rows = ((row.kind, row.teeth, row.settings) for row in mouth.cuspid_design.treatments)
    return mouth.session_uid, designing.digest_of(mouth), view, *rows
