"""The sheet that a dentist hands over: before and after, the treatments in words, and the teeth's sizes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..design.account import Resized, described, resized
from ..errors import InputError
from ..media.pages import A4_MM, Page, width_mm, wrapped, write_pdf, write_png
from ..model.numbers import ROWS, row_of
from ..storage.writer import saving
from .handout_pictures import Pair, pairs_of
from .previews import AFTER, BEFORE
from .reconstruction import SIZE_FROM, Reconstruction

TITLE = "Your smile design"
CAUTION = (
    "This is a simulation, made by computer to help you and your dentist talk about what you would like. It is not a "
    "diagnosis, a treatment plan or a promise of a result. Real teeth will differ, as do colours on screen and paper."
)
SIZES = "Sizes are in mm after treatment, with what is added (+) or removed (-). The ratio is width to length."
INK, FAINT, ACCENT, TINT, RULE = "#1f2a30", "#66747c", "#14606e", "#eef4f5", "#c9d6d9"
LEFT, RIGHT, TOP, BOTTOM, GAP = 15.0, A4_MM[0] - 15.0, 31.0, A4_MM[1] - 22.0, 4.0
"""The margins of a page's body, and the gap between pictures, in mm."""
BODY, SMALL, LEADING = 3.3, 2.7, 1.4
"""Sizes of type in mm, and the step between lines as a multiple of those."""
TITLES_MM, LABELS_MM, ROW_MM = 31.0, 17.0, 8.2
"""The widths of the columns of treatments' titles and of the table's labels, and the height of the table's rows."""
PICTURES_MM = (105.0, 160.0)
"""The pictures take up this height together. They shrink to the first before a second page is begun."""


class Block(NamedTuple):
    """Something of this height, which `draw` puts on a page from a given top. It is never parted."""

    height_mm: float
    draw: Callable[[Page, float], None]


def write_handout(result: Reconstruction, path: Path | str, *, overwrite: bool = False) -> list[Path]:
    """Write a designed result's handout to a path that ends in .pdf or .png, and in the other format beside it.

    Return both files. Neither replaces a file of the user's, unless they agree to `overwrite` the one at `path`.
    """
    if Path(path).suffix.lower() not in (".pdf", ".png"):
        raise InputError("a handout is a PDF and a PNG", "end its name in .pdf or .png", Path(path))
    with saving(Path(path), overwrite) as draft:
        return [Path(path).with_name(each.name) for each in draw_handout(result, draft)]


def draw_handout(result: Reconstruction, path: Path) -> list[Path]:
    """Write the PDF and the PNG in a folder that is being staged, and return them."""
    pages = pages_of(result)
    pdf, png = (path if path.suffix.lower() == suffix else path.with_suffix(suffix) for suffix in (".pdf", ".png"))
    write_pdf(pages, pdf, f"{TITLE} (a simulation)")
    write_png(pages, png)
    return [pdf, png]


def pages_of(result: Reconstruction) -> list[Page]:
    if not (designed := result.designed):
        raise InputError("the result has no design to hand out", "give it a treatment first")
    before = designed.before.photographed or designed.before.mouth
    teeth = before.teeth.keys() | result.mouth.teeth.keys()
    treatments = [_paragraph(*described(each, teeth)) for each in designed.design.in_order]
    notes = [_note(f"{each}.") for each in designed.remarks]
    blocks = [*_headed("Treatments", treatments), *notes, *_sizes(result, resized(before, result.mouth))]
    room = min(max(BOTTOM - TOP - sum(each.height_mm for each in blocks), PICTURES_MM[0]), PICTURES_MM[1])
    pages, top = [Page()], TOP
    for block in (*_pictures(pairs_of(result), room), *blocks):
        if top + block.height_mm > BOTTOM + 0.01:
            pages.append(Page())
            top = TOP
        block.draw(pages[-1], top)
        top += block.height_mm
    for number, page in enumerate(pages, 1):
        _frame(page, f"{number} of {len(pages)}" if len(pages) > 1 else "")
    return pages


def _frame(page: Page, number: str) -> None:
    page.fill((0, 0, A4_MM[0], 3), ACCENT)
    page.text(TITLE, LEFT, 18.5, 8, INK, bold=True)
    page.text("A simulation of how your teeth could look", LEFT, 24.5, BODY, ACCENT)
    for label, y in (("Name", 16.5), ("Date", 24.5)):
        page.text(label, RIGHT - 57, y, SMALL, FAINT, align=1)
        page.fill((RIGHT - 55, y, RIGHT, y + 0.1), RULE)
    page.fill((LEFT, BOTTOM + 3, RIGHT, BOTTOM + 3.1), RULE)
    _lines(wrapped(CAUTION, SMALL, RIGHT - LEFT - 15), LEFT, SMALL, FAINT, page, BOTTOM + 4.5)
    if number:
        page.text(number, RIGHT, BOTTOM + 4.5 + SMALL, SMALL, FAINT, align=1)


def _pictures(pairs: Sequence[Pair], room_mm: float) -> Iterator[Block]:
    """Yield each pair side by side. A mouth by itself goes before above after, if it is larger that way."""
    half = (RIGHT - LEFT - GAP) / 2
    if len(pairs) == 1 and (width := min((room_mm / 2 - GAP) * pairs[0].aspect, RIGHT - LEFT)) > 1.25 * half:
        height = min(width / pairs[0].aspect, room_mm / 2 - GAP)
        for is_after in (False, True):
            yield Block(height + GAP, partial(_picture, pairs[0], is_after, (A4_MM[0] - width) / 2, width, height))
        return
    heights = [half / pair.aspect for pair in pairs]
    shrink = min((room_mm - GAP * len(pairs)) / max(sum(heights), 1), 1)
    for pair, height in zip(pairs, heights, strict=True):
        yield Block(shrink * height + GAP, partial(_side_by_side, pair, half, shrink * height))


def _side_by_side(pair: Pair, width: float, height: float, page: Page, top: float) -> None:
    for is_after, left in ((False, LEFT), (True, RIGHT - width)):
        _picture(pair, is_after, left, width, height, page, top)


def _picture(pair: Pair, is_after: bool, left: float, width: float, height: float, page: Page, top: float) -> None:
    """A picture that is too narrow for its frame stands in the middle of it, as a face must not be cut."""
    part = pair.part(width / height)
    if part[3] - part[1] < 0.85 * min(pair.size[1], pair.before.height):
        part = pair.part(pair.before.width / (0.85 * min(pair.size[1], pair.before.height)))
    spare = (width - height * (part[2] - part[0]) / (part[3] - part[1])) / 2
    page.fill((left, top, left + width - 0.1, top + height - 0.1), TINT)
    page.picture(pair.after if is_after else pair.before, part, (left + spare, top, left + width - spare, top + height))
    title = AFTER if is_after else BEFORE
    page.fill((left, top, left + width_mm(title, SMALL) + 4, top + 5), ACCENT if is_after else INK)
    page.text(title, left + 2, top + 3.5, SMALL, "white")


def _headed(title: str, blocks: Sequence[Block]) -> list[Block]:
    """Return the blocks with a heading, which stays with the first."""

    def draw(page: Page, top: float) -> None:
        page.text(title, LEFT, top + 5.5, 4.2, ACCENT, bold=True)
        blocks[0].draw(page, top + 8.5)

    return [Block(8.5 + blocks[0].height_mm, draw), *blocks[1:]] if blocks else []


def _paragraph(title: str, text: str) -> Block:
    lines = wrapped(text, BODY, RIGHT - LEFT - TITLES_MM)

    def draw(page: Page, top: float) -> None:
        page.text(title, LEFT, top + BODY, BODY, INK, bold=True)
        _lines(lines, LEFT + TITLES_MM, BODY, INK, page, top)

    return Block(len(lines) * LEADING * BODY + 1, draw)


def _note(text: str) -> Block:
    lines = wrapped(text, SMALL, RIGHT - LEFT)
    return Block(len(lines) * LEADING * SMALL + 0.5, partial(_lines, lines, LEFT, SMALL, FAINT))


def _lines(lines: Sequence[str], left: float, size: float, colour: str, page: Page, top: float) -> None:
    for i, line in enumerate(lines):
        page.text(line, left, top + size * (1 + i * LEADING), size, colour)


def _sizes(result: Reconstruction, sizes: Mapping[int, Resized]) -> list[Block]:
    rows = {row: {fdi: each for fdi, each in sizes.items() if row_of(fdi) == row} for row in ROWS}
    tables = [Block(7.5 + 3 * ROW_MM, partial(_table, row.title(), own)) for row, own in rows.items() if own]
    source = f"{SIZE_FROM[result.size_from]}{'' if result.size_from == 'scan' else ', so these are estimates'}."
    unseen = sorted(fdi for fdi, each in sizes.items() if each.before and fdi not in result.undesigned.seen)
    guessed = f" Not seen, and so inferred: {', '.join(map(str, unseen))}." if unseen else ""
    return _headed(
        "Your teeth, from your right to your left", [*tables, _note(f"{SIZES} {source}{guessed}")] * bool(tables)
    )


def _table(title: str, sizes: Mapping[int, Resized], page: Page, top: float) -> None:
    """Teeth stand in columns, as on a dentist's chart."""
    step = min((RIGHT - LEFT - LABELS_MM) / len(sizes), 30)
    page.fill((LEFT, top, RIGHT, top + 5.5), TINT)
    page.text(title, LEFT + 2, top + 3.9, SMALL, ACCENT, bold=True)
    for i, label in enumerate(("Width", "Length", "Ratio")):
        page.text(label, LEFT + 2, top + 10.5 + i * ROW_MM, SMALL, INK)
        page.fill((LEFT, (y := top + 5.5 + (i + 1) * ROW_MM), RIGHT, y + 0.1), RULE)
    for column, (fdi, size) in enumerate(sizes.items()):
        x = LEFT + LABELS_MM + (column + 0.5) * step
        page.text(str(fdi), x, top + 3.9, SMALL, ACCENT, align=0.5, bold=True)
        for i, (value, change) in enumerate(cells_of(size)):
            page.text(value, x, top + 9.3 + i * ROW_MM, 3.1, INK, align=0.5)
            page.text(change, x, top + 12.4 + i * ROW_MM, 2.4, FAINT if change == "same" else ACCENT, align=0.5)


def cells_of(size: Resized) -> list[tuple[str, str]]:
    """Return a tooth's width, length and ratio, each with its change."""
    before, after = size
    if not after:
        return [("-", "taken out")] * 3
    values = [*(f"{mm:.1f}" for mm in after), f"{after.width_mm / after.length_mm:.0%}"]
    if not before:
        return [(value, "new") for value in values]
    added, ratio = (
        [round(new - old, 1) for old, new in zip(before, after, strict=True)],
        before.width_mm / before.length_mm,
    )
    changes = [*(f"{mm:+.1f}" if mm else "same" for mm in added), f"was {ratio:.0%}" if any(added) else "same"]
    return list(zip(values, changes, strict=True))
