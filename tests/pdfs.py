"""Makes PDFs for tests. Positions are in points from the top left of a letter page; a line's `y` is its baseline."""

import io
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pymupdf
from PIL import Image

from cluster.settings import Quality, ReadingSettings
from pipelines.documents.layer import Layer
from pipelines.documents.pdf import PdfDocument
from pipelines.layout.sheet import Rect
from pipelines.model.page import Block, Box, Word
from pipelines.pages.survey import Survey, survey_page

WIDTH, HEIGHT = 612, 792
BOLD = "hebo"
FILLER = (
    "the river rose in the night and carried away the old wooden bridge below the mill so that the carters "
    "had to travel round by the upper ford until the council found the money to build another one in stone"
)


def prose(words: int, first: str = "Then", last: str = "again") -> str:
    """A sentence of that many words, with the given ones at its ends."""
    filler = FILLER.split()
    return " ".join([first, *(filler[index % len(filler)] for index in range(words - 2)), f"{last}."])


class Pdf:
    """A PDF in the making. Everything is drawn on its last page."""

    def __init__(self, width: float = WIDTH, height: float = HEIGHT) -> None:
        self.file = pymupdf.open()
        self.page = self.file.new_page(width=width, height=height)

    def new_page(self) -> "Pdf":
        self.page = self.file.new_page(width=self.page.rect.width, height=self.page.rect.height)
        return self

    def text(self, x: float, y: float, text: str, size: float = 10, font: str = "helv", **options: Any) -> "Pdf":
        self.page.insert_text((x, y), text, fontsize=size, fontname=font, lineheight=1.2, **options)
        return self

    def paragraph(self, x: float, y: float, width: float, text: str, size: float = 10, **options: Any) -> "Pdf":
        lines = [""]
        for word in text.split():
            if lines[-1] and pymupdf.get_text_length(f"{lines[-1]} {word}", fontsize=size) > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".strip()
        return self.text(x, y, "\n".join(lines), size, **options)

    def html(self, rect: Rect, html: str) -> "Pdf":
        """For scripts that need shaping, or a font other than the standard ones."""
        self.page.insert_htmlbox(rect, html)
        return self

    def glyphs(self, x: float, y: float, text: str) -> "Pdf":
        """Characters of any script from left to right, without shaping."""
        writer = pymupdf.TextWriter(self.page.rect)
        writer.append((x, y), text)
        writer.write_text(self.page)
        return self

    def line(self, x0: float, y0: float, x1: float, y1: float) -> "Pdf":
        self.page.draw_line((x0, y0), (x1, y1), width=0.5)
        return self

    def shade(self, rect: Rect, grey: float = 0.85) -> "Pdf":
        self.page.draw_rect(rect, color=None, fill=(grey, grey, grey))
        return self

    def cells(self, lefts: Sequence[float], top: float, rows: Sequence[Sequence[str]], pitch: float = 20) -> "Pdf":
        """The text of a table whose columns begin at `lefts`."""
        for index, row in enumerate(rows):
            for left, cell in zip(lefts, row, strict=False):
                self.text(left + 4, top + pitch * index + 13, cell)
        return self

    def table(self, edges: Sequence[float], top: float, rows: Sequence[Sequence[str]], pitch: float = 20) -> "Pdf":
        """A table with every cell ruled."""
        for index in range(len(rows) + 1):
            self.line(edges[0], top + pitch * index, edges[-1], top + pitch * index)
        for edge in edges:
            self.line(edge, top, edge, top + pitch * len(rows))
        return self.cells(edges, top, rows, pitch)

    def image(self, rect: Rect, image: Image.Image) -> "Pdf":
        data = io.BytesIO()
        image.save(data, "PNG")
        self.page.insert_image(rect, stream=data.getvalue(), keep_proportion=False)
        return self

    def photograph(self, rect: Rect) -> "Pdf":
        return self.image(rect, Image.radial_gradient("L"))

    def field(self, rect: Rect, value: str | bool) -> "Pdf":
        """A text field, or a tick box if `value` is true or false."""
        widget = pymupdf.Widget()
        widget.field_type = pymupdf.PDF_WIDGET_TYPE_TEXT if isinstance(value, str) else pymupdf.PDF_WIDGET_TYPE_CHECKBOX
        widget.field_name, widget.rect, widget.field_value = f"field{rect}", pymupdf.Rect(rect), value
        widget.text_fontsize = 10
        self.page.add_widget(widget)
        return self

    def operators(self, content: str) -> "Pdf":
        """Raw page content, in PDF's coordinates from the bottom left. `/helv` names a font."""
        self.text(0, 0, " ")
        self.file.update_stream(self.page.get_contents()[-1], content.encode())
        return self

    def misname_letters(self, first: int, font: str = "helv") -> "Pdf":
        """Make a font claim that a to z are the 26 characters from code point `first`, shuffled."""
        pairs = "".join(f"<{ord('a') + n:02x}><{first + (7 * n + 5) % 26:04x}>" for n in range(26))
        table = self.file.get_new_xref()
        self.file.update_object(table, "<<>>")
        cmap = f"begincmap 1 begincodespacerange<00><ff>endcodespacerange 26 beginbfchar{pairs}endbfchar endcmap"
        self.file.update_stream(table, cmap.encode())
        (xref,) = (found[0] for found in self.page.get_fonts() if found[4] == font)
        self.file.xref_set_key(xref, "ToUnicode", f"{table} 0 R")
        return self

    def pixels(self, dpi: int = 100, clip: Rect | None = None) -> Image.Image:
        pixmap = self.page.get_pixmap(dpi=dpi, colorspace=pymupdf.csGRAY, clip=clip)
        return Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)

    def scanned(self) -> "Pdf":
        """A new PDF that is one picture of this page."""
        return Pdf().image((0, 0, WIDTH, HEIGHT), self.pixels())

    def as_curves(self) -> "Pdf":
        """A new PDF in which this page's letters are paths."""
        with pymupdf.open(stream=self.page.get_svg_image(text_as_path=True).encode(), filetype="svg") as drawing:
            result = Pdf()
            result.file = pymupdf.open(stream=drawing.convert_to_pdf())
        result.page = result.file[0]
        return result

    def save(self, path: Path, user_password: str = "", owner_password: str = "") -> Path:
        lock = pymupdf.PDF_ENCRYPT_AES_256 if user_password or owner_password else pymupdf.PDF_ENCRYPT_NONE
        path.write_bytes(
            self.file.tobytes(encryption=lock, user_pw=user_password, owner_pw=owner_password, permissions=0)
        )
        return path

    def survey(self, page: int = 1, quality: Quality = "balanced") -> Survey:
        settings = ReadingSettings(quality=quality, languages=(), low_confidence=0.85, max_pixels=16_000_000)
        with tempfile.TemporaryDirectory() as folder, closing(self._open(folder)) as document:
            return survey_page(document, page, settings)

    def layer(self) -> Layer:
        with tempfile.TemporaryDirectory() as folder, closing(self._open(folder)) as document:
            return document.layer(1)

    def blocks(self, page: int = 1) -> tuple[Block, ...]:
        content = self.survey(page).content
        assert content is not None, "the text layer was judged unusable"
        return content.blocks

    def outline(self) -> list[tuple[str, str]]:
        """The type and the text of each block."""
        return [(block.type, block.text) for block in self.blocks()]

    def _open(self, folder: str) -> PdfDocument:
        return PdfDocument(self.save(Path(folder, "test.pdf")))


def words_of(blocks: Sequence[Block]) -> list[Word]:
    return [word for block in blocks for line in block.lines for word in line.words]


def ink_box(image: Image.Image) -> Box:
    """The bounds of what is dark in an image, as fractions of it."""
    bounds = image.convert("L").point(lambda shade: 255 * (shade < 128)).getbbox()
    assert bounds is not None, "the image is blank"
    return bounds[0] / image.width, bounds[1] / image.height, bounds[2] / image.width, bounds[3] / image.height
