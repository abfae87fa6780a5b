"""A person's version of a page. It is a reading like any other, which no lane may replace."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from cluster.errors import ConflictError, UsageError
from pipelines.exports.cells import rows_of
from pipelines.model.page import Block, BlockType, Box
from pipelines.model.reading import Reading
from pipelines.readers.vision.formats.tables import Cell, table_block
from pipelines.review.merging import merged
from pipelines.review.placing import with_words
from pipelines.review.steady_page import with_page
from pipelines.store.events import Entry, read_entry
from pipelines.store.history import reading_by_id
from pipelines.store.state import DocumentState

if TYPE_CHECKING:
    from pipelines.corpus import Corpus

OVERTAKEN = "someone else has checked this page since you opened it; look at their version first"
CLASH = "someone else has changed the same blocks since you opened this page; look at their version first"
_MARGIN = 0.08  # Of the page, around new blocks that were given no place.
_LINE_HEIGHT = 0.02
_LETTER_WIDTH = 0.01


class Edit(NamedTuple):
    """One block of the corrected page. What it leaves out stays as it was."""

    source: int | None = None  # Its position among the blocks that the person saw. None for a new block.
    type: BlockType | None = None
    text: str | None = None
    rows: Sequence[Sequence[Cell]] | None = None  # Of a table, in place of its text.
    box: Box | None = None


def correction_entry(
    corpus: "Corpus",
    doc_id: str,
    page: int,
    seen: int,
    edits: Sequence[Edit] | None,
    by: str,
    overrules: int | None = None,
) -> Entry:
    """`seen` is the reading that the person had before them. With no `edits`, they accept it as it is.

    Where another has corrected it since, both sets of edits stand. If they clash, these win only over the reading that
    `overrules` names.
    """

    def entry(document: DocumentState) -> Entry:
        state = document.pages[page - 1]
        if state.status is None:
            raise ConflictError("this page has not been read yet; it can be corrected once a lane has had its turn")
        is_overtaken = state.reading != seen and state.corrected
        if is_overtaken and edits is None:
            raise ConflictError(OVERTAKEN)
        # What a person typed stands even if a lane finished meanwhile. A mere acceptance is not worth that.
        base = reading_by_id(corpus.contents, document, page, seen) if edits or state.reading == seen else None
        if base is None:
            raise ConflictError("this page has been read again since you opened it; look at the new reading first")
        if edits is None and base.status == "failed":
            raise ConflictError("a failed page has no text to accept; type it in, or save it with no blocks if blank")
        blocks = base.content.blocks if edits is None else edited(base.content.blocks, edits, base.content.rotation)
        if is_overtaken:
            (theirs,) = corpus.contents.readings(document, [page])
            if (both := merged(base.content.blocks, blocks, theirs.content.blocks, overrules == theirs.id)) is None:
                raise ConflictError(CLASH)
            blocks = both
        content = replace(base.content, blocks=blocks, confidence=1.0, doubts=(), raw=None)
        route = state.route or base.route
        correction = Reading(page, base.lane, route, content, base.facts, base.timings, corrected_by=by, corrects=seen)
        return read_entry(doc_id, correction, replaces=state.reading)

    return with_page(corpus, doc_id, page, entry)


def edited(blocks: Sequence[Block], edits: Sequence[Edit], rotation: int = 0) -> tuple[Block, ...]:
    """A block that is left with no text is dropped, unless it is a figure."""
    sources = [edit.source for edit in edits if edit.source is not None]
    if len(set(sources)) < len(sources) or not all(0 <= source < len(blocks) for source in sources):
        raise UsageError(f"each `source` must be a different one of the page's {len(blocks)} blocks, counted from 0")
    pairs = []
    for edit, box in zip(edits, _boxes(blocks, edits), strict=True):
        old = Block("paragraph", "", box) if edit.source is None else replace(blocks[edit.source], box=box)
        if (new := _changed(old, edit, rotation)).text.strip() or new.type == "figure":
            pairs.append((edit.source, new))
    positions = {source: position for position, (source, _) in enumerate(pairs) if source is not None}
    return tuple(
        block if block.caption_of is None else replace(block, caption_of=positions.get(block.caption_of))
        for _, block in pairs
    )


def _changed(old: Block, edit: Edit, rotation: int) -> Block:
    kind = edit.type or ("table" if edit.rows is not None else old.type)
    if edit.rows is not None and (kind != "table" or edit.text is not None):
        raise UsageError("`rows` are for a table, in place of its `text`")
    text = old.text if edit.text is None or edit.text == old.text else _tidy(edit.text)
    new = replace(old, text=text, html=old.html if text == old.text else None)
    if kind == "table":
        rows = _cells(new) if edit.rows is None else [list(row) for row in edit.rows]
        if not new.html or rows != _cells(old):
            table = table_block([[cell._replace(text=_tidy(cell.text)) for cell in row] for row in rows], old.box)
            new = replace(new, text=table.text, html=table.html)
    if kind != old.type:  # What belongs to one type alone goes with it.
        new = Block(kind, new.text, new.box, new.confidence, new.lines, html=new.html if kind == "table" else None)
    return new if new.text == old.text else replace(with_words(old, new, rotation), confidence=1.0)


def _cells(table: Block) -> list[list[Cell]]:
    return [[Cell(cell.text, cell.header, cell.rowspan, cell.colspan) for cell in row] for row in rows_of(table)]


def _tidy(text: str) -> str:
    """Without the control characters that pasting brings, which XML cannot hold."""
    lines = ("".join(char for char in line if char >= " " or char == "\t") for line in text.splitlines())
    return "\n".join(lines).strip("\n")


def _boxes(blocks: Sequence[Block], edits: Sequence[Edit]) -> list[Box]:
    """A new block that was given no place goes under the one before, as large as its text if there is room."""
    if any(box and not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1) for box in (e.box for e in edits)):
        raise UsageError("a `box` is [left, top, right, bottom], in fractions of the page from its top left")
    given = [edit.box or (None if edit.source is None else blocks[edit.source].box) for edit in edits]
    boxes: list[Box] = []
    for position, (edit, box) in enumerate(zip(edits, given, strict=True)):
        if box is None:
            left, top = (boxes[-1][0], boxes[-1][3]) if boxes else (_MARGIN, _MARGIN)
            left, top = min(left, 0.5), min(top, 1 - _LINE_HEIGHT)
            floor = next((other[1] for other in given[position:] if other and other[1] > top), 1)
            text = edit.text or "\n".join("\t".join(cell.text for cell in row) for row in edit.rows or ())
            widths = [_LETTER_WIDTH * (len(line) or 1) for line in text.split("\n")]
            width = min(max(widths), 1 - _MARGIN - left)
            height = _LINE_HEIGHT * sum(math.ceil(one / width) for one in widths)
            box = left, top, left + width, top + max(min(height, floor - top), _LINE_HEIGHT)
        boxes.append(box)
    return boxes
