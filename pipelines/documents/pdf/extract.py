"""A page's own text and drawing, turned so that most of the text is upright."""

from collections import Counter
from collections.abc import Sequence

import pymupdf

from pipelines.documents.layer import SCAN_COVER, Layer
from pipelines.documents.pdf.canvas import Canvas, plain_colours
from pipelines.documents.pdf.drawing import sort_paths
from pipelines.documents.pdf.forms import with_fields
from pipelines.documents.pdf.hidden import remove_hidden
from pipelines.documents.pdf.images import cover, measure
from pipelines.documents.pdf.listing import Listing, list_page, with_faked_bold
from pipelines.documents.pdf.mathematics import bars_among, take_formulas
from pipelines.documents.pdf.misnamed import mark_misnamed
from pipelines.documents.pdf.scripts import mark_scripts
from pipelines.documents.pdf.spacing import join_spaced
from pipelines.documents.pdf.spans import Line, Path, quarter_turn
from pipelines.documents.pdf.strikes import mark_struck
from pipelines.documents.pdf.strokes import with_true_strokes
from pipelines.documents.pdf.tick_boxes import with_tick_boxes
from pipelines.documents.pdf.vertical import join_columns
from pipelines.documents.pdf.words import Words, read_words
from pipelines.layout.sheet import Sheet


@plain_colours()
def extract_layer(page: pymupdf.Page, drawing: pymupdf.DisplayList) -> Layer:
    listing = list_page(Canvas(page, drawing, pymupdf.Matrix(1, 1)))
    hides_text, lines = _shown_lines(listing)
    if rotation := _rotation(lines):
        turned = page.rect * pymupdf.Matrix(rotation)
        matrix = pymupdf.Matrix(rotation) * pymupdf.Matrix(1, 0, 0, 1, -turned.x0, -turned.y0)
        listing = list_page(Canvas(page, drawing, matrix))
        hides_text, lines = _shown_lines(listing)
    canvas = listing.canvas
    _, _, width, height = canvas.bounds
    images, buried = canvas.images() if listing.may_have_pictures else ([], 0)
    rects = [image.rect for image in images]

    words, vectors, unwritten = _read(lines, listing)
    runs, vectors = with_tick_boxes(with_fields(words.runs, page, canvas.matrix), vectors, rects, canvas)
    paths = sort_paths(vectors, runs, width, height)

    total, image_cover = max(words.characters, 1), cover(rects, width, height) if rects else 0.0
    hidden = min(max(words.invisible, buried) / total, 1.0)
    scan = image_cover > SCAN_COVER and (hidden > 0.5 or not runs)
    sheet = Sheet(
        width,
        height,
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
        images=measure(rects, drawing, canvas.matrix, sheet) if runs and not scan else (),
        outlines=paths.outlines,
        marked=bool(runs or words.sideways or words.unmapped or images or paths.marked or listing.intricate),
        intricate=listing.intricate,
        hides_text=hides_text,
        unwritten_formulas=unwritten,
    )


def _shown_lines(listing: Listing) -> tuple[bool, list[Line]]:
    hides_text = bool(remove_hidden(listing))
    return hides_text, join_columns(with_faked_bold(listing))


def _read(lines: Sequence[Line], listing: Listing) -> tuple[Words, list[Path], int]:
    """The words, the paths that are no part of them, and the number of formulas that could not be written."""
    paths = with_true_strokes(listing.paths, listing.canvas)
    mark_misnamed(lines)
    strikes = mark_struck(lines, paths, listing.canvas)
    formulas = take_formulas(lines, [bar for bar in bars_among(paths, listing.images) if bar not in strikes])
    words = read_words(join_spaced(mark_scripts(lines)), listing.overprinted)
    words.runs += tuple((token,) for token in formulas.tokens)
    if taken := strikes | formulas.bars:
        paths = [path for path in paths if path["bbox"] not in taken]
    return words, paths, formulas.unwritten


def _rotation(lines: Sequence[Line]) -> int:
    """The clockwise turn that sets most characters upright. The tiles of a watermark count once."""
    if all(quarter_turn(line) == 0 for line in lines):
        return 0
    counts = Counter({0: 0})
    for turn, text in {(quarter_turn(line), "".join(span["text"] for span in line["spans"])) for line in lines}:
        if turn is not None:
            counts[turn] += len(text.strip())
    return max(sorted(counts), key=counts.__getitem__)
