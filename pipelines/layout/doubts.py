"""What may be wrong with the layout that was found on a page.

The signs are read off the finished blocks, so they are a second opinion on the rules that made them.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from pipelines.layout.geometry import overlap
from pipelines.layout.patterns import CAPTION, EQUATION_NUMBER
from pipelines.layout.tables.entries import is_figure, is_value
from pipelines.layout.tables.lines import ends_open
from pipelines.model.page import Block, Line

FIGURE_LOSS = 0.15  # The labels of a figure have no sure order.
TABLE_LOSS = 0.03
DOUBT_LOSS = 0.2  # Enough to put a page in the review queue, however small the table.

CELLS_IN_DOUBT = "the rows or columns of a table may be wrong"
TABLE_MISSED = "a table, or a part of one, may have been read as plain text"
ORDER_IN_DOUBT = "the reading order is in doubt: text that stands side by side may belong in rows"

SENTENCE_WORDS = 15
TITLE_SCALE = 1.18
NEAR = 0.05  # Of the page's height.
BROKEN_SHARE = 0.2  # Of the rows.
PAIRED_SHARE = 0.8
LEAST_ROWS = 3
LEVEL = 0.002  # Of the page's height.
CELL_GAP_LINES = 1.5  # In heights of a line.

_INNER_CAPTION = re.compile(r"\b(?:Table|Figure) \d+[.:] [A-Z]")


def layout_losses(blocks: Sequence[Block]) -> dict[str, float]:
    """Each doubt, in words for a reviewer, with the share of the page's confidence that it takes."""
    return {
        "the order of a figure's labels is a guess": FIGURE_LOSS * share_of("figure", blocks),
        "the cells of a table are inferred": TABLE_LOSS * share_of("table", blocks),
        **dict.fromkeys(layout_doubts(blocks), DOUBT_LOSS),
    }


def layout_doubts(blocks: Sequence[Block]) -> list[str]:
    """The doubts that call for another reading. The text of `blocks` must be upright."""
    tables = [block for block in blocks if block.type == "table"]
    text = [block for block in blocks if block.type in ("paragraph", "heading", "list")]
    signs = {
        CELLS_IN_DOUBT: any(map(_is_irregular, tables)) or any(_is_parted(*pair) for pair in pairwise(tables)),
        TABLE_MISSED: _has_lone_caption(blocks) or _has_loose_rows(text) or any(_is_cut(t, text) for t in tables),
        ORDER_IN_DOUBT: _stand_in_rows(text),
    }
    return [doubt for doubt, seen in signs.items() if seen]


def share_of(kind: str, blocks: Sequence[Block]) -> float:
    """Of the page's characters."""
    total = max(sum(len(block.text) for block in blocks), 1)
    return sum(len(block.text) for block in blocks if block.type == kind) / total


def _is_irregular(table: Block) -> bool:
    rows = [row.split("\t") for row in table.text.split("\n")]
    header_rows = (table.html or "").count("<tr><th")
    body = [row for row in rows[header_rows:] if any(row)]
    if not body:
        return False
    if _holds_running_text(table, rows):
        return True
    return (
        _has_stray_figures(body)
        or _runs_together(body)
        or _has_broken_rows(body)
        or _is_scattered(body, table.html or "")
    )


def _holds_running_text(table: Block, rows: Sequence[Sequence[str]]) -> bool:
    """Sentences beside a caption or a title in larger type: these are the columns of a page."""
    cells = [cell for row in rows for cell in row]
    if len(rows) <= LEAST_ROWS or not any(row[0].count(" ") > SENTENCE_WORDS for row in rows):
        return False
    words = [word for line in table.lines for word in line.words if len(word.text) > 2 and word.text.isalpha()]
    heights = sorted(word.box[3] - word.box[1] for word in words)
    has_title = len(heights) > 2 and heights[-2] > TITLE_SCALE * heights[len(heights) // 2]
    return has_title or any(_INNER_CAPTION.search(cell) for cell in cells)


def _is_parted(above: Block, table: Block) -> bool:
    """Two tables close together: side by side, or the upper with only a header, or the lower with none."""
    if abs(table.box[1] - above.box[1]) < LEVEL:
        return 0 < table.box[0] - above.box[2] < NEAR / 2
    is_near = 0 <= table.box[1] - above.box[3] < NEAR and overlap(above.box[::2], table.box[::2]) > 0
    return is_near and ("<th" not in (table.html or "") or (len(above.lines) < LEAST_ROWS and _ends_in_years(above)))


def _ends_in_years(table: Block) -> bool:
    cells = [cell for cell in table.text.rpartition("\n")[2].split("\t")[1:] if cell]
    return bool(cells) and all(is_figure(cell) and not is_value(cell) for cell in cells)


def _has_stray_figures(rows: Sequence[Sequence[str]]) -> bool:
    """Rows of one figure and no label, among rows of several."""
    counts = [sum(map(bool, row)) for row in rows]
    stray = sum(count == 1 and not row[0] and is_figure("".join(row)) for row, count in zip(rows, counts, strict=True))
    return max(counts) > 2 and stray >= max(2, 0.2 * len(rows))


def _runs_together(rows: Sequence[Sequence[str]]) -> bool:
    """Several cells hold what looks like the figures of several."""
    crowded = 0
    for cell in (cell for row in rows for cell in row if " " in cell and not cell[-1].isalpha()):
        words = [word for word in cell.split(" ") if word not in ("$", "%")]
        is_grouped = all(len(word) == 3 and word.isdecimal() for word in words[1:])  # As in "10 000".
        if len(words) > 1 and not is_grouped and all(word[0].isdigit() and is_figure(word) for word in words):
            crowded += len(words) - 1
        elif len(words) > 3 and _is_doubled(words):
            return True
    return crowded >= max(2, 0.3 * len(rows))


def _is_doubled(words: Sequence[str]) -> bool:
    """Whether these are two entries of one form, such as two dates."""
    forms = ["9" if word[-1].isdigit() else "a" if word.isalpha() else word[-1] for word in words]
    half = len(forms) // 2
    return forms[:half] == forms[half:] and half > 2 and forms[0] == "9" and len(set(forms)) > 1


def _has_broken_rows(rows: Sequence[Sequence[str]]) -> bool:
    """Many rows begin in the middle of a sentence."""
    broken = sum(
        (not all(row) or row[0][0].islower()) and any(map(_goes_on, above, row)) for above, row in pairwise(rows)
    )
    return broken >= max(2, BROKEN_SHARE * len(rows))


def _goes_on(above: str, cell: str) -> bool:
    if not cell or " " not in above:
        return False
    return (cell[0].islower() and above[0].isupper()) or ends_open(above)


def _is_scattered(rows: Sequence[Sequence[str]], html: str) -> bool:
    """Text that keeps to no columns needs merged cells all over the body."""
    spanning = sum("colspan" in row and row.count("<td") > 1 for row in html.split("\n") if row.startswith("<tr><td"))
    return spanning >= max(2, 0.4 * len(rows))


def _has_lone_caption(blocks: Sequence[Block]) -> bool:
    """A table's caption with text under or over it, on a page with fewer tables than such captions."""
    captions = [b for b in blocks if b.type == "caption" and (label := CAPTION.match(b.text)) and label["table"]]
    lone = [caption for caption in captions if caption.caption_of is None]
    return 0 < len(lone) < LEAST_ROWS and len(captions) > sum(block.type in ("table", "figure") for block in blocks)


def _has_loose_rows(text: Sequence[Block]) -> bool:
    """Lines outside any table in which figures stand far apart."""
    lines = (line for block in text if block.type != "list" for line in block.lines)
    return sum(map(_is_row, lines)) >= LEAST_ROWS


def _is_row(line: Line) -> bool:
    last = line.words[-1].text if len(line.words) > 1 else ""
    if last[:1].isalpha() or not is_value(last) or EQUATION_NUMBER.fullmatch(last):
        return False
    least = CELL_GAP_LINES * (line.box[3] - line.box[1])
    return any(word.box[0] - before.box[2] > least for before, word in pairwise(line.words[-3:]))


def _is_cut(table: Block, text: Sequence[Block]) -> bool:
    """Whether a table lacks its labels or its header, and text that could be them stands beside or above it."""
    rows = [row.split("\t") for row in table.text.split("\n")]
    left, top, right, bottom = table.box
    if 2 * sum(bool(row[0]) and is_value(row[0]) for row in rows) > len(rows):
        labels = [line.box for block in text for line in block.lines if line.box[2] < left and len(line.words) < 8]
        level = sum(any(_are_level(line.box, label) for label in labels) for line in table.lines)
        if level >= max(LEAST_ROWS, 0.7 * len(table.lines)):
            return True
    beside = [b.box for b in text if top - LEVEL < b.box[1] < bottom and (b.box[2] < left or b.box[0] > right)]
    cells = sum(any(_are_level(box, line.box) for line in table.lines) for box in beside)
    if cells >= max(LEAST_ROWS, 0.6 * len(table.lines)):
        return True
    above = [b for b in text if 0 < top - b.box[3] < NEAR / 2 and overlap(b.box[::2], (left, right)) > 0]
    if "<th" not in (table.html or ""):
        return any(len(block.text) < 60 and not block.text.endswith(".") for block in above)
    return not rows[0][0] and any(_has_gap(line) for block in above if block.type != "list" for line in block.lines)


def _has_gap(line: Line) -> bool:
    least = 2 * CELL_GAP_LINES * (line.box[3] - line.box[1])
    return any(word.box[0] - before.box[2] > least for before, word in pairwise(line.words[1:]))


def _stand_in_rows(text: Sequence[Block]) -> bool:
    """Short blocks that were read down their columns, though each is level with one in the next."""
    short = [block.box for block in text if len(block.lines) <= 2 * LEAST_ROWS and " " in block.text]
    paired = [box for box in short if any(other[0] > box[2] and _are_level(box, other) for other in short)]
    heights = {round(box[1], 2) for box in paired}
    if len(heights) <= LEAST_ROWS:
        return False
    within = [box for box in short if min(heights) - LEVEL <= round(box[1], 2) <= max(heights) + LEVEL]
    level = sum(any(other is not box and _are_level(box, other) for other in within) for box in within)
    return level >= PAIRED_SHARE * len(within)


def _are_level(a: Sequence[float], b: Sequence[float]) -> bool:
    """At the top, or in the middle."""
    return min(abs(a[1] - b[1]), abs(a[1] + a[3] - b[1] - b[3]) / 2) < LEVEL
