"""What a page draws, listed by MuPDF and turned so that most of the text is upright."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.canvas import Canvas
from pipelines.documents.pdf.images import Placement, names_images
from pipelines.documents.pdf.spans import Line, Path, glyphs_of, is_painted, lines_of
from pipelines.documents.pdf.stext import TEXT_FLAGS, VECTOR_BLOCK, structured_text
from pipelines.documents.pdf.streams import annotations

PATH_FLAGS = mupdf.FZ_STEXT_COLLECT_VECTORS | mupdf.FZ_STEXT_LAZY_VECTORS
# MuPDF's memory for a page says how much is on it, before any of that is brought into Python.
PATH_POOL_BYTES = 6_000_000  # About 100,000 paths, or half as many characters.
STYLE_POOL_BYTES = 750_000  # The search for faked bold and underlines takes time by the square of their number.
SPARSE_CHARS = 400
OVERPRINT_PT = 2.0

_FILL_AND_STROKE = re.compile(rb"2\s+Tr\b")
_UNNAMED_IMAGE = re.compile(rb"BI\s*/|sh(?<=\ssh)\b")  # Inline, or a gradient.
_DOUBLED = re.compile(r"(\S)\1")


@dataclass
class Listing:
    canvas: Canvas
    lines: list[Line]
    paths: list[Path]
    pool_bytes: int
    overprinted: bool  # Some glyphs may be printed twice in one place.
    pruned: bool = False  # Glyphs that do not show have been taken out.

    @property
    def intricate(self) -> bool:
        """The paths are too many to bring into Python, and were left out."""
        return self.pool_bytes > PATH_POOL_BYTES

    @cached_property
    def may_have_pictures(self) -> bool:
        """Listing images rasterises every gradient too, so it is skipped on a page of text that names no image."""
        spans = [span for line in self.lines for span in line["spans"]]
        if sum(len(span["text"]) - span["text"].count(" ") for span in spans) < SPARSE_CHARS:
            return True
        return not all(map(is_painted, spans)) or names_images(self.canvas.page)

    @cached_property
    def images(self) -> list[Placement]:
        """All that could lie over or under text."""
        canvas = self.canvas
        if self.may_have_pictures or _UNNAMED_IMAGE.search(canvas.content) or any(annotations(canvas.page)):
            return canvas.images()[0]
        return []


def list_page(canvas: Canvas) -> Listing:
    found = structured_text(canvas.drawing, canvas.matrix, TEXT_FLAGS | PATH_FLAGS)
    size = mupdf.ll_fz_pool_size(found.this.m_internal.pool)
    if size > PATH_POOL_BYTES:
        found = structured_text(canvas.drawing, canvas.matrix, TEXT_FLAGS)
    lines, paths = _read(found, canvas, TEXT_FLAGS if size > PATH_POOL_BYTES else TEXT_FLAGS | PATH_FLAGS)
    return Listing(canvas, lines, paths, size, _may_overprint(lines))


def with_faked_bold(listing: Listing) -> list[Line]:
    """The lines, listed again if bold may be faked by outlining glyphs or by printing them twice.

    MuPDF's search for those costs a fifth of a page. It would also take a glyph for its twin under a patch.
    """
    canvas, lines = listing.canvas, listing.lines
    if listing.pruned or listing.pool_bytes >= STYLE_POOL_BYTES:
        return lines
    if not (listing.overprinted and _has_twins(lines)) and not _FILL_AND_STROKE.search(canvas.content):
        return lines
    flags = TEXT_FLAGS | PATH_FLAGS | mupdf.FZ_STEXT_COLLECT_STYLES
    return _read(structured_text(canvas.drawing, canvas.matrix, flags), canvas, flags)[0]


def _read(found: pymupdf.TextPage, canvas: Canvas, flags: int) -> tuple[list[Line], list[Path]]:
    """PyMuPDF 2.2 drops a span whose glyphs have no ink, as where their font is missing. They get the font's height."""
    blocks = found.extractRAWDICT()["blocks"]
    lines, paths = lines_of(blocks), [block for block in blocks if block["type"] == VECTOR_BLOCK]
    listed = "".join([span["text"] for line in lines for span in line["spans"]])
    if _count_printed(listed) >= _count_printed(found.extractText()):
        return lines, paths
    ink = {(char["c"], char["origin"]): char["bbox"] for line in lines for _, char in glyphs_of(line)}
    found = structured_text(canvas.drawing, canvas.matrix, flags & ~mupdf.FZ_STEXT_ACCURATE_BBOXES)
    lines = lines_of(found.extractRAWDICT()["blocks"])
    for line in lines:
        for _, char in glyphs_of(line):
            char["bbox"] = ink.get((char["c"], char["origin"]), char["bbox"])
    return lines, paths


def _count_printed(text: str) -> int:
    return len("".join(text.split()))


def _may_overprint(lines: Sequence[Line]) -> bool:
    """Whether lines lie on each other, or a letter on its like. This is far quicker than comparing all glyphs."""
    rows: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)
    for line in lines:
        if line["dir"][0] < 1 and not line["wmode"]:
            return True
        row = int(line["spans"][0]["origin"][1] / (2 * OVERPRINT_PT) + 0.5)
        for near in (row, row + 1):
            rows[near].append((line["bbox"][0], line["bbox"][2]))
        for span in line["spans"]:
            chars = span["chars"]
            for match in _DOUBLED.finditer(span["text"]):
                first, second = chars[match.start()]["bbox"], chars[match.start() + 1]["bbox"]
                if second[0] < (first[0] + first[2]) / 2:
                    return True
    return any(after[0] < before[1] - 1 for row in rows.values() for before, after in pairwise(sorted(row)))


def _has_twins(lines: Sequence[Line]) -> bool:
    places = Counter(
        (char["c"], char["origin"][0] // OVERPRINT_PT, char["origin"][1] // OVERPRINT_PT)
        for line in lines
        for span in line["spans"]
        for char in span["chars"]
        if char["c"] != " "
    )
    return len(places) < places.total()
