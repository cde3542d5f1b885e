"""A dental chart for any panel: two rows of buttons, laid out as the teeth are in a photo from the front."""

from collections.abc import Callable
from contextlib import suppress

from bpy.types import UILayout

from ...core.bridge import ARCH, ROWS, parse_teeth
from ...core.errors import InputError
from ..state.settings import Context

WHOLE_ROW_PX = 400
"""In a panel narrower than this, at an interface scale of 1, 14 numbers do not fit, so each quadrant gets a line."""


def draw_chart(context: Context, layout: UILayout, draw_tooth: Callable[[UILayout, int], object]) -> None:
    """Draw the chart. `draw_tooth` is given a cell of its own for each FDI number."""
    if context.region.width / context.preferences.system.ui_scale >= WHOLE_ROW_PX:
        column = layout.column(align=True)
        for row in ROWS:
            line = column.row(align=True)
            _draw_cells(line, ARCH[row][:7], draw_tooth)
            line.separator(factor=0.5)
            _draw_cells(line, ARCH[row][7:], draw_tooth)
        return
    for row in ROWS:
        column = layout.column(align=True)
        for side, half in (("R", ARCH[row][6::-1]), ("L", ARCH[row][7:])):
            line = column.split(factor=0.13, align=True)
            line.label(text=row[0].upper() + side)
            _draw_cells(line, half, draw_tooth)


def typed_teeth(text: str) -> set[int]:
    """Return the teeth that a field names, for the chart to show. Text that a job would refuse names none."""
    with suppress(InputError):
        return set(parse_teeth(text, wisdom=True))
    return set()


def _draw_cells(layout: UILayout, teeth: tuple[int, ...], draw_tooth: Callable[[UILayout, int], object]) -> None:
    cells = layout.grid_flow(columns=len(teeth), even_columns=True, align=True)
    for fdi in teeth:
        draw_tooth(cells.row(align=True), fdi)
