"""A dental chart for any panel: two arches of buttons, with the person's right on the left, as in a photo."""

from collections.abc import Callable
from contextlib import suppress

from bpy.types import UILayout

from ...core.bridge import ARCH, ROWS, WHOLE_ARCH, Row, name_of, numbered, parse_teeth
from ...core.errors import InputError
from ..blender.borrowed import assign
from ..state.preferences import notation

CELLS = 8
"""The chart is this many buttons wide."""
LINES = ((3, 1.0), (1, 0.55), (1, 0.25), (1, 0.08), (1, 0.0), (1, 0.0))
"""From the front of an arch to its wisdom teeth: how many teeth a line has on each side, and its indent in buttons."""
MIDDLE = 2
"""This line has room for the row's own button."""

Draw = Callable[[UILayout, int], object]


def draw_chart(
    layout: UILayout, draw_tooth: Draw, draw_row: Callable[[UILayout, Row], object] | None = None, wisdom: bool = False
) -> None:
    """Draw the chart. `draw_tooth` is given a cell for each FDI number, and `draw_row` one inside each arch."""
    for row in ROWS:
        arch, lines, depth = (WHOLE_ARCH if wisdom else ARCH)[row], [], 0
        half = len(arch) // 2
        for count, indent in LINES[: half - 2]:
            lines.append((arch[half - depth - count : half - depth], arch[half + depth : half + depth + count], indent))
            depth += count
        column = layout.column(align=True)
        column.scale_y = 0.85
        for number, (right, left, indent) in list(enumerate(lines))[:: 1 if row == "upper" else -1]:
            gap = CELLS - 2 * (indent + len(right))
            before, *cells, after = _split(column, [indent, *[1] * len(right), gap, *[1] * len(left), indent])
            inside = cells.pop(len(right))
            if number == MIDDLE:
                inside, middle, rest = _split(inside, [1, 2.5, 1])
                (draw_row or _name_row)(middle, row)
                rest.label()
            for blank, width in ((before, indent), (inside, gap), (after, indent)):
                if width:
                    blank.label()  # Blender would drop an empty cell.
            for cell, fdi in zip(cells, (*right, *left), strict=True):
                draw_tooth(cell, fdi)


def label_of(fdi: int) -> str:
    """Return a tooth's number for its button, whose place already tells its quadrant."""
    return numbered(fdi, notation()).lstrip("#ULR")


def title_of(fdi: int) -> str:
    """Return a tooth's name and number, as "Upper right canine (13)"."""
    return f"{name_of(fdi).capitalize()} ({numbered(fdi, notation())})"


def typed_teeth(text: str) -> set[int]:
    """Return the teeth that a field names, for the chart to show. Text that a job would refuse names none."""
    with suppress(InputError):
        return set(parse_teeth(text, wisdom=True))
    return set()


def _name_row(cell: UILayout, row: Row) -> None:
    assign(cell.row(), alignment="CENTER", active=False).label(text=row.title())


def _split(layout: UILayout, widths: list[float]) -> list[UILayout]:
    """Return a cell of each width, side by side. One of no width is not laid out."""
    row = layout.row(align=True)
    # A split, unlike a row, stretches even if all that it holds is an icon or a blank.
    return [assign(row.split(align=True), ui_units_x=width) if width else row for width in widths]
