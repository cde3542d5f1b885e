"""A dental chart for any panel: two rows of buttons, laid out as the teeth are in a photo from the front."""

from collections.abc import Callable

from bpy.types import Context, UILayout

from ..core.model.numbers import ARCH, ROWS

WHOLE_ROW_PX = 400
"""At an interface scale of 1. In a narrower panel 14 numbers would be clipped, so each quadrant gets a line."""


def draw_chart(context: Context, layout: UILayout, button: Callable[[UILayout, int], object]) -> None:
    """`button` draws one tooth, by FDI number, into a cell of its own, which it may disable or mark as an alert."""
    if context.region.width / context.preferences.system.ui_scale >= WHOLE_ROW_PX:
        column = layout.column(align=True)
        for row in ROWS:
            line = column.row(align=True)
            for half in (ARCH[row][:7], ARCH[row][7:]):
                _draw_cells(line, half, button)
                line.separator(factor=0.5 * (half[0] == ARCH[row][0]))
        return
    for row in ROWS:
        column = layout.column(align=True)
        for side, half in (("R", ARCH[row][6::-1]), ("L", ARCH[row][7:])):
            line = column.split(factor=0.13, align=True)
            line.label(text=row[0].upper() + side)
            _draw_cells(line, half, button)


def _draw_cells(layout: UILayout, teeth: tuple[int, ...], button: Callable[[UILayout, int], object]) -> None:
    cells = layout.grid_flow(columns=len(teeth), even_columns=True, align=True)
    for fdi in teeth:
        button(cells.row(align=True), fdi)
