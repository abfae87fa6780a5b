"""How close a reading is to another text: to ground truth, or to a second model's reading. Scores run from 0 to 1."""

import html
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from html.parser import HTMLParser
from itertools import pairwise

from markdown_it import MarkdownIt
from msgspec import Struct
from rapidfuzz.distance import Indel

from pipelines.report.words import words_of

_markdown = MarkdownIt("commonmark").enable("table")
_TAG = re.compile(r"<[^<>]*>")


class Scores(Struct, frozen=True):
    text: float  # Of the letters and digits, in order.
    words: float  # F1 of the words, in any order.
    tables: float | None  # F1 of the pairs of neighbouring cells. None if the truth has no table.


def score(truth: str, reading: str) -> Scores:
    """Both are Markdown, whose tables may be HTML. Plain text will do."""
    wanted, got = _markdown.render(truth), _markdown.render(reading)
    words, cells = (_words(wanted), _words(got)), Counter(_neighbours(wanted))
    return Scores(
        text=Indel.normalized_similarity("".join(words[0]), "".join(words[1])),
        words=_f1(Counter(words[0]), Counter(words[1])),
        tables=_f1(cells, Counter(_neighbours(got))) if cells else None,
    )


def _words(markup: str) -> list[str]:
    return words_of(html.unescape(_TAG.sub(" ", markup)))


def _f1(wanted: Counter[Hashable], got: Counter[Hashable]) -> float:
    total = wanted.total() + got.total()
    return 2 * (wanted & got).total() / total if total else 1.0


def _neighbours(markup: str) -> Iterator[Hashable]:
    tables = _TableGrids()
    tables.feed(markup)
    for grid in tables.grids:
        for direction, axis in (("across", 0), ("down", 1)):
            for line in {place[axis] for place in grid}:
                cells = [grid[place] for place in sorted(grid) if place[axis] == line]
                filled = [cell for cell in cells if _words("".join(cell))]
                pairs = ((a, b) for a, b in pairwise(filled) if a is not b)
                yield from ((direction, *("".join(_words("".join(cell))) for cell in pair)) for pair in pairs)


class _TableGrids(HTMLParser):
    """Each table as a grid, in which a merged cell stands at every place that it covers."""

    def __init__(self) -> None:
        super().__init__()
        self.grids: list[dict[tuple[int, int], list[str]]] = []
        self._row, self._cell = 0, list[str]()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.grids.append({})
        self._row += tag == "tr"
        if tag in ("td", "th") and self.grids:
            grid, self._cell = self.grids[-1], []
            spans = {name: min(int(value), 100) for name, value in attrs if value and value.isdecimal()}
            first = next(column for column in range(len(grid) + 1) if (self._row, column) not in grid)
            for row in range(spans.get("rowspan", 1)):
                grid |= {(self._row + row, first + column): self._cell for column in range(spans.get("colspan", 1))}

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th"):
            self._cell = []

    def handle_data(self, data: str) -> None:
        self._cell.append(html.escape(data))
