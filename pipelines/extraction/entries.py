"""A page as entries: the runs of words that stand together on a line, and the cells of its tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from pipelines.answers.cells import YEAR
from pipelines.exports.page import ExportPage
from pipelines.extraction.labels import COLON
from pipelines.extraction.table_rows import is_contents
from pipelines.layout.boxes import turn_back
from pipelines.layout.geometry import overlap, union
from pipelines.layout.table_cells import cell_words
from pipelines.model.page import Block, Box, Word

GAP = 1.0  # In line heights. Words further apart are separate entries.
REACH = 1.5  # The same, between an entry and the one under or over it.

_BLANK = re.compile(r"[_.…]{3,}")
_BRACKETED = re.compile(r"\([^()]+\)")


class Entry(NamedTuple):
    words: Sequence[Word]
    box: Box  # Upright.
    block: Block
    line: int  # In its block,
    place: int  # and its place in that line. A table's empty cells count.

    @property
    def text(self) -> str:
        return text_of(self.words)


class Entries:
    def __init__(self, page: ExportPage) -> None:
        self._page = page
        self._entries = [
            Entry(words, self._upright(union([word.box for word in words])), block, line, place)
            for block in page.blocks
            if not is_contents(block)
            for line, row in enumerate(self._rows(block))
            for place, cell in enumerate(row)
            for words in self._labelled_lines(cell)
        ]

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def row_of(self, entry: Entry) -> list[Entry]:
        return [one for one in self._entries if one.block is entry.block and one.line == entry.line]

    def neighbour(self, entry: Entry, above: bool) -> Entry | None:
        left, top, right, bottom = entry.box
        gaps = []
        for one in self._entries:
            gap = top - one.box[3] if above else one.box[1] - bottom
            is_in_line = overlap((left, right), (one.box[0], one.box[2])) > 0
            if is_in_line and -0.5 < gap / max(bottom - top, 1e-6) < REACH and any(map(str.isalnum, one.text)):
                gaps.append((gap, one))
        return min(gaps, key=lambda pair: pair[0])[1] if gaps else None

    def whole_label(self, entry: Entry) -> str:
        """One in brackets may go on under itself."""
        is_open = entry.text.startswith("(") and ")" not in entry.text
        rest = self.neighbour(entry, above=False) if is_open else None
        return f"{entry.text} {rest.text}" if rest and rest.text.endswith(")") else entry.text

    def lines_of(self, words: Sequence[Word]) -> list[list[Word]]:
        """A table's cell may have several."""
        lines: list[list[Word]] = []
        for word in words:
            _, top, _, bottom = self._upright(word.box)
            if not lines or (top + bottom) / 2 > self._upright(lines[-1][-1].box)[3]:
                lines.append([])
            lines[-1].append(word)
        return lines

    def before_address(self, words: Sequence[Word]) -> Sequence[Word]:
        """A name, without the lines from the first that has a house's number or a postcode."""
        first, *rest = self.lines_of(words)
        name = takewhile(lambda line: not any(map(str.isdecimal, YEAR.sub("", text_of(line)))), rest)
        return [*first, *(word for line in name for word in line)]

    def height_of(self, words: Sequence[Word]) -> float:
        return max(bottom - top for _, top, _, bottom in (self._upright(word.box) for word in words))

    def _labelled_lines(self, cell: Sequence[Word]) -> list[list[Word]]:
        """A line with a colon starts an entry of its own, and so does the one after a label in brackets."""
        parts: list[list[Word]] = []
        for line in self.lines_of(cell):
            if not parts or COLON.search(text_of(line)) or _BRACKETED.fullmatch(text_of(parts[-1])):
                parts.append([])
            parts[-1] += line
        return parts

    def _rows(self, block: Block) -> Iterator[Iterable[Sequence[Word]]]:
        """Each line's entries. Where words have no boxes, they take their block's."""
        if not (block.lines and all(line.words for line in block.lines)):
            for text in block.text.splitlines():
                yield [[Word(word, block.box) for word in cell.split()] for cell in text.split("\t")]
        else:
            for line in block.lines:
                yield cell_words(line) if block.type == "table" else self._split(line.words)

    def _split(self, words: Sequence[Word]) -> Iterator[list[Word]]:
        entry: list[Word] = []
        for word in words:
            if entry and (self._are_apart(entry[-1], word) or _BLANK.fullmatch(entry[-1].text)):
                yield entry
                entry = []
            entry.append(word)
        yield entry

    def _are_apart(self, first: Word, second: Word) -> bool:
        (a, top, b, bottom), (c, _, d, _) = self._upright(first.box), self._upright(second.box)
        return -overlap((a, b), (c, d)) * self._page.upright_aspect > GAP * (bottom - top)

    def _upright(self, box: Box) -> Box:
        return turn_back(box, 360 - self._page.content.rotation)


def text_of(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)
