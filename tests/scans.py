"""Makes scans with known contents: pages of print, and the faults that scanners add."""

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pymupdf
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from cluster.settings import ReadingSettings, load_settings
from pipelines.documents.opening import open_document
from pipelines.imaging.ink import Pixels, find_ink
from pipelines.model.page import Box, Content, Route
from pipelines.pages.prepare import Prepared, prepare_page
from pipelines.pages.survey import survey_page
from pipelines.readers.ocr.reader import OcrReader
from pipelines.readers.ocr.scan import Scan

LETTER_PX = (1275, 1650)  # At 150 dpi.
SCAN_ROUTE = Route("standard", "ocr", ("no text layer",))
LINES = (
    "The harbour master kept a ledger",
    "of every ship that came to port,",
    "with her cargo and her captain.",
    "Most brought timber from the north.",
)


@cache
def font(size_px: int, name: str = "tiro") -> ImageFont.FreeTypeFont:
    """One of MuPDF's own fonts, so that the tests need none on the machine. `tiro` has Cyrillic, `cjk` Chinese."""
    return ImageFont.truetype(io.BytesIO(pymupdf.Font(name).buffer), size_px)


def paper(size: tuple[int, int] = LETTER_PX, tone: int = 255) -> Image.Image:
    return Image.new("L", size, tone)


def write(
    page: Image.Image,
    lines: Sequence[str],
    at: tuple[int, int] = (60, 60),
    size_px: int = 32,
    tone: int = 0,
    face: str = "tiro",
) -> Image.Image:
    draw = ImageDraw.Draw(page)
    for number, line in enumerate(lines):
        draw.text((at[0], at[1] + 1.4 * size_px * number), line, fill=tone, font=font(size_px, face))
    return page


def note(lines: Sequence[str] = LINES, face: str = "tiro") -> Image.Image:
    """A small page, which is quick to read."""
    return write(paper((704, 352)), lines, face=face)


def typeset(html: str, face: Path | None = None) -> Image.Image:
    """At 200 dpi, and only as tall as the text. MuPDF shapes every script, and has a font for each."""
    css = "p {font: 12pt/1.5 own, serif; margin: 0 0 8pt}"
    css += f"@font-face {{font-family: own; src: url({face.name})}}" if face else ""
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=430, height=600)
        spare, _ = page.insert_htmlbox((20, 20, 410, 590), html, css=css, archive=face and str(face.parent))
        image = page.get_pixmap(dpi=200, colorspace="gray", clip=(0, 0, 430, 600 - spare))
    return Image.frombytes("L", (image.width, image.height), image.samples)


def prose(columns: int = 1, size_px: int = 24, seed: int = 0) -> Image.Image:
    """A full page of words in random order."""
    page, words, random = paper(), " ".join(LINES).split(), np.random.default_rng(seed)
    pitch = (page.width - 160) // columns
    for column in range(columns):
        lines = []
        for _ in range(int((page.height - 200) / (1.4 * size_px))):
            line = " ".join(random.choice(words, 60))
            fitting = int(len(line) * (pitch - 50) / font(size_px).getlength(line))
            lines.append(line[:fitting].rpartition(" ")[0])
        write(page, lines, (100 + column * pitch, 100), size_px)
    return page


def ruled_table(rows: Sequence[Sequence[str]], page: Image.Image, cell: tuple[int, int] = (190, 60)) -> Image.Image:
    draw = ImageDraw.Draw(page)
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            left, top = 60 + column * cell[0], 50 + row * cell[1]
            draw.rectangle((left, top, left + cell[0], top + cell[1]), outline=0, width=2)
            write(page, [text], (left + 14, top + cell[1] // 4), cell[1] // 2)
    return page


def grainy(page: Image.Image, deviation: float, seed: int = 0) -> Image.Image:
    noise = np.random.default_rng(seed).normal(0, deviation, (page.height, page.width))
    return Image.fromarray((np.asarray(page) + noise).clip(0, 255).astype(np.uint8))


def speckled(page: Image.Image, count: int, seed: int = 0) -> Image.Image:
    draw, random = ImageDraw.Draw(page), np.random.default_rng(seed)
    for x, y, radius in random.uniform((0, 0, 0.5), (page.width, page.height, 2.5), (count, 3)):
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill=30)
    return page


def showing_through(other_side: Image.Image, strength: float) -> Image.Image:
    """The back of a printed leaf."""
    behind = ImageOps.mirror(other_side).filter(ImageFilter.GaussianBlur(2))
    return Image.blend(paper(behind.size, 235), behind, strength)


def pixels(page: Image.Image) -> Pixels:
    return np.asarray(page.convert("L"))


def scan_of(page: Image.Image) -> Scan:
    return Scan(pixels(page), find_ink(pixels(page)).glyph_px)


def ink_box(page: Image.Image) -> Box:
    """The box around everything dark, in fractions of the page."""
    rows, columns = np.nonzero(pixels(page) < 128)
    return columns.min() / page.width, rows.min() / page.height, columns.max() / page.width, rows.max() / page.height


def encoded(page: Image.Image, format: str = "PNG", **options: Any) -> bytes:
    buffer = io.BytesIO()
    page.save(buffer, format, **options)
    return buffer.getvalue()


def saved(page: Image.Image, path: Path, format: str = "PNG", **options: Any) -> Path:
    path.write_bytes(encoded(page, format, **options))
    return path


def scanned_pdf(page: Image.Image, path: Path, points_a_pixel: float = 0.48, layer: Sequence[str] = ()) -> Path:
    """`layer` is hidden text, as earlier OCR leaves it, laid where `note` prints its lines."""
    with pymupdf.open() as pdf:
        sheet = pdf.new_page(width=page.width * points_a_pixel, height=page.height * points_a_pixel)
        sheet.insert_image(sheet.rect, stream=encoded(page))
        writer = pymupdf.TextWriter(sheet.rect)
        for number, line in enumerate(layer):
            origin = pymupdf.Point(60, 60 + 1.4 * 32 * number + font(32).getmetrics()[0]) * points_a_pixel
            writer.append(origin, line, pymupdf.Font("tiro"), 32 * points_a_pixel)
        writer.write_text(sheet, render_mode=3)
        pdf.save(path)
    return path


def settings(**changes: Any) -> ReadingSettings:
    return load_settings(overrides={"reading": changes}).reading


@cache
def ocr_reader() -> OcrReader:
    return OcrReader(settings())


def prepare(path: Path, page: int = 1, **changes: Any) -> Prepared:
    document, reading = open_document([path]), settings(**changes)
    try:
        return prepare_page(document, page, survey_page(document, page, reading).route, reading)
    finally:
        document.close()


def read_file(path: Path, page: int = 1) -> Content:
    scan = prepare(path, page).scan
    assert scan, "the page was taken for blank"
    return ocr_reader().read(scan)


def text_of(content: Content) -> str:
    return " ".join(word for block in content.blocks for word in block.text.split())
