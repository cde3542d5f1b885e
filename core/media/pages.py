"""Pages of A4 that are laid out in mm, and saved as PNG or as PDF."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from PIL.PdfParser import PdfDict, PdfName, PdfParser, pdf_repr

A4_MM = (210, 297)
PX_PER_MM, POINTS_PER_MM = 10, 72 / 25.4
BOLD = 0.022
"""Pillow's font has one weight. An outline of this share of its size makes it bold."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in mm from the page's top left."""


class Page:
    """A white page. It remembers its `words`, each with its size and the left end of its baseline."""

    def __init__(self) -> None:
        self.image = Image.new("RGB", (A4_MM[0] * PX_PER_MM, A4_MM[1] * PX_PER_MM), "white")
        self.words: list[tuple[str, float, float, float]] = []
        self._draw = ImageDraw.Draw(self.image)

    def text(
        self, text: str, x: float, y: float, size: float, colour: str, align: float = 0, bold: bool = False
    ) -> None:
        """Write a line on the baseline `y`. An `align` of 0.5 centres it on `x`, and 1 ends it there."""
        left, stroke = x - align * width_mm(text, size), BOLD * size * PX_PER_MM if bold else 0
        self._draw.text((left * PX_PER_MM, y * PX_PER_MM), text, colour, _font(size), "ls", stroke_width=stroke)
        self.words.append((text, size, left, y))

    def fill(self, box: Box, colour: str, radius_mm: float = 0) -> None:
        self._draw.rounded_rectangle(_pixels(box), radius_mm * PX_PER_MM, colour)

    def picture(self, picture: Image.Image, part: Box, box: Box) -> None:
        """Show a `part` of a picture, in its own pixels, in a box."""
        left, top, right, bottom = _pixels(box)
        self.image.paste(picture.resize((right - left, bottom - top), Image.Resampling.LANCZOS, part), (left, top))


def width_mm(text: str, size: float) -> float:
    return _font(size).getlength(text) / PX_PER_MM


def wrapped(text: str, size: float, most_mm: float) -> list[str]:
    """Break a text into lines of at most this width."""
    lines: list[str] = []
    for word in text.split():
        if lines and width_mm(f"{lines[-1]} {word}", size) <= most_mm:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def write_png(pages: Sequence[Page], path: Path) -> None:
    """Write the pages as one picture, each below the last."""
    width, height = pages[0].image.size
    whole = Image.new("RGB", (width, height * len(pages)))
    for i, page in enumerate(pages):
        whole.paste(page.image, (0, i * height))
    whole.save(path, "PNG", dpi=[25.4 * PX_PER_MM] * 2, compress_level=2)


def write_pdf(pages: Sequence[Page], path: Path, title: str) -> None:
    """Write each page as a picture, with its words unseen on it so that they can be searched, copied and read aloud."""
    font = PdfDict({key: PdfName(name) for key, name in _HELVETICA.items()})
    with PdfParser(str(path), mode="w+b") as pdf:
        pdf.info["Title"] = title
        pdf.start_writing()
        pdf.write_header()
        pdf.pages.extend(pdf.next_object_id(0) for _ in pages)
        pdf.write_catalog()
        for page, reference in zip(pages, list(pdf.pages), strict=True):
            page.image.save(jpeg := BytesIO(), "JPEG", quality=93, subsampling="4:4:4")
            kind = {key: PdfName(name) for key, name in _JPEG.items()}
            size = {"Width": page.image.width, "Height": page.image.height, "BitsPerComponent": 8}
            picture = pdf.write_obj(None, stream=jpeg.getvalue(), **kind, **size)
            pdf.write_page(
                reference,
                MediaBox=[0, 0, *(POINTS_PER_MM * side for side in A4_MM)],
                Resources=PdfDict(XObject=PdfDict(page=picture), Font=PdfDict(words=font)),
                Contents=pdf.write_obj(None, stream=_contents(page)),
            )
        pdf.write_xref_and_trailer()


_HELVETICA = {"Type": "Font", "Subtype": "Type1", "BaseFont": "Helvetica", "Encoding": "WinAnsiEncoding"}
_JPEG = {"Type": "XObject", "Subtype": "Image", "Filter": "DCTDecode", "ColorSpace": "DeviceRGB"}


def _contents(page: Page) -> bytes:
    lines = [b"%f 0 0 %f 0 0 cm q %d 0 0 %d 0 0 cm /page Do Q" % (POINTS_PER_MM, POINTS_PER_MM, *A4_MM)]
    for text, size, x, y in page.words:
        string = pdf_repr(text.encode("cp1252", "replace"))
        lines.append(b"BT 3 Tr /words %.2f Tf %.2f %.2f Td %s Tj ET" % (size, x, A4_MM[1] - y, string))
    return b"\n".join(lines)


@cache
def _font(size_mm: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size_mm * PX_PER_MM)


def _pixels(box: Box) -> list[int]:
    return [round(side * PX_PER_MM) for side in box]
