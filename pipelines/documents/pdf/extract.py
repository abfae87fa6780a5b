"""A page's own text and drawing, turned so that most of the text is upright."""

import re
from collections import Counter
from typing import Any

import pymupdf
from pymupdf import mupdf

from pipelines.documents.layer import SCAN_COVER, Layer
from pipelines.documents.pdf.drawing import sort_paths
from pipelines.documents.pdf.forms import with_fields
from pipelines.documents.pdf.images import cover, measure, placements
from pipelines.documents.pdf.stext import TEXT_BLOCK, VECTOR_BLOCK, structured_text
from pipelines.documents.pdf.strokes import with_true_strokes
from pipelines.documents.pdf.words import quarter_turn, read_words
from pipelines.layout.sheet import Sheet

TEXT_FLAGS = mupdf.FZ_STEXT_USE_CID_FOR_UNKNOWN_UNICODE
PATH_FLAGS = mupdf.FZ_STEXT_COLLECT_VECTORS | mupdf.FZ_STEXT_LAZY_VECTORS
# MuPDF's memory for a page says how much is on it, before any of that is brought into Python.
PATH_POOL_BYTES = 6_000_000  # About 100,000 paths, or half as many characters.
STYLE_POOL_BYTES = 750_000  # The search for faked bold and underlines takes time by the square of their number.
FILL_AND_STROKE = re.compile(rb"2\s+Tr\b")
SPARSE_CHARS = 400


def extract_layer(page: pymupdf.Page, drawing: pymupdf.DisplayList) -> Layer:
    matrix = pymupdf.Matrix(1, 1)
    blocks, intricate = _blocks(page, drawing, matrix)
    if rotation := _rotation(blocks):
        turned = page.rect * pymupdf.Matrix(rotation)
        matrix = pymupdf.Matrix(rotation) * pymupdf.Matrix(1, 0, 0, 1, -turned.x0, -turned.y0)
        blocks, intricate = _blocks(page, drawing, matrix)
    bounds = page.rect * matrix
    words = read_words([line for block in blocks if block["type"] == TEXT_BLOCK for line in block["lines"]])
    runs = with_fields(words.runs, page, matrix)
    vectors = with_true_strokes([block for block in blocks if block["type"] == VECTOR_BLOCK], page, matrix)
    paths = sort_paths(vectors, runs, bounds.width, bounds.height)

    # Listing images rasterises every gradient too, so it is skipped on a page of text that names no image.
    may_have_images = words.characters < SPARSE_CHARS or words.invisible or page.get_images()
    images, buried = placements(drawing, matrix) if may_have_images else ([], 0)
    rects = [image.rect for image in images]
    total, image_cover = max(words.characters, 1), cover(rects, bounds.width, bounds.height)
    hidden = min(max(words.invisible, buried) / total, 1.0)
    scan = image_cover > SCAN_COVER and (hidden > 0.5 or not runs)
    sheet = Sheet(
        bounds.width,
        bounds.height,
        runs,
        rules=paths.rules,
        pictures=() if scan else (*rects, *paths.drawings),
        scanned=scan,
        sideways=words.sideways,
        shades=paths.shades,
    )
    return Layer(
        sheet,
        rotation,
        unmapped=words.unmapped / total,
        hidden=hidden,
        image_cover=image_cover,
        images=measure(rects, drawing, matrix, sheet) if runs and not scan else (),
        outlines=paths.outlines,
        marked=bool(runs or words.sideways or words.unmapped or images or paths.marked or intricate),
        intricate=intricate,
    )


def _blocks(
    page: pymupdf.Page, drawing: pymupdf.DisplayList, matrix: pymupdf.Matrix
) -> tuple[list[dict[str, Any]], bool]:
    """Text and paths, or only the text and True where the paths are too many to bring into Python."""
    found = structured_text(drawing, matrix, TEXT_FLAGS | PATH_FLAGS)
    size = mupdf.ll_fz_pool_size(found.this.m_internal.pool)
    if size > PATH_POOL_BYTES:
        found = structured_text(drawing, matrix, TEXT_FLAGS)
    blocks = found.extractRAWDICT()["blocks"]
    if size < STYLE_POOL_BYTES and _may_fake_bold(page, blocks):
        found = structured_text(drawing, matrix, TEXT_FLAGS | PATH_FLAGS | mupdf.FZ_STEXT_COLLECT_STYLES)
        blocks = found.extractRAWDICT()["blocks"]
    return blocks, size > PATH_POOL_BYTES


def _may_fake_bold(page: pymupdf.Page, blocks: list[dict[str, Any]]) -> bool:
    """By outlining its glyphs, or by printing them twice. MuPDF's search for those costs a fifth of a page."""
    spans = (
        span for block in blocks if block["type"] == TEXT_BLOCK for line in block["lines"] for span in line["spans"]
    )
    glyphs = [
        (c["c"], c["origin"][0] // 2, c["origin"][1] // 2) for span in spans for c in span["chars"] if c["c"] != " "
    ]
    return len(set(glyphs)) < len(glyphs) or bool(FILL_AND_STROKE.search(page.read_contents()))


def _rotation(blocks: list[dict[str, Any]]) -> int:
    """The clockwise turn that sets most characters upright."""
    counts = Counter({0: 0})
    for line in (line for block in blocks if block["type"] == TEXT_BLOCK for line in block["lines"]):
        if (turn := quarter_turn(line)) is not None:
            counts[turn] += sum(len(span["chars"]) for span in line["spans"])
    return counts.most_common(1)[0][0]
