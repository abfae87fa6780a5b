"""The cell of a table's row that a question asks for, with its column's heading and its unit."""

import re
from collections.abc import Collection
from typing import NamedTuple

from pipelines.layout.tables.entries import is_figure, is_value
from pipelines.model.reading import Chunk
from pipelines.search.index.terms import telling_stems

MOST_HEADER_ROWS = 4

YEAR = re.compile(r"(?<![\d,.])(?:1[5-9]|20)\d\d(?![\d,]|\.\d)")
_SCALE = re.compile(r"(?P<currency>[$€£¥])?\s*(?:\bin )?\b(?P<scale>thousand|million|billion|lakh|crore)s?\b", re.I)
# Above a table, a scale counts only where it is no part of an amount, as in "(in millions)" and not "$3.2 billion".
_AMOUNT = re.compile(r"(?:[$€£¥]\s*)?\b(?:[\d.,]*\d|one|two|ten|a)\s+(?:thousand|million|billion)\b", re.I)
_PART_FIGURES = re.compile(
    r"\b(?:(?:first|second|third|fourth|for the) quarter|(?:three|six|nine) months|13 weeks)\b", re.I
)
_QUARTER = re.compile(r"\bquarter|\bQ[1-4]\b|\b(?:three months|13 weeks)\b", re.I)
_WHOLE_YEAR = re.compile(r"\b(?:twelve months|12 months|5[23] weeks|years? ended|full year|fiscal year)", re.I)
_PART_YEAR = re.compile(r"\b(?:three|six|nine|[369]) months|\b(?:13|26|39) weeks|\bquarter", re.I)
_FISCAL = re.compile(r"\b(?:fiscal(?: year)?|FY) ?\d{2}", re.I)
_EARLY_DATE = re.compile(r"\b(?:Jan|Feb)\w*\.? \d")
_CHANGE = re.compile(r"%|\b(?:change|increase|decrease|growth|percent)", re.I)
_NOT_SCALED = re.compile(r"per (?:\w+ ){0,2}share|%|\bEPS\b|\bratio\b|\brate\b|\bnumber of\b", re.I)
BESIDE_FIGURES = re.compile(r"(?:notes?|ref|qty|quantity)\.?", re.I)
_TOTAL = re.compile(r"(?:grand )?totals?\b", re.I)
_SHORT_FORMS = {
    "FY": "fiscal",
    "Q1": "first quarter",
    "Q2": "second quarter",
    "Q3": "third quarter",
    "Q4": "fourth quarter",
}
_SHORT_FORM = re.compile(rf"\b(?:{'|'.join(_SHORT_FORMS)})(?=\b|\d)")


class Cell(NamedTuple):
    value: str  # With its currency and scale, as far as the table gives them.
    row: str
    column: str
    fit: float  # How well the column suits the question. Below 0, it is of another period or matter.

    def __str__(self) -> str:
        return f"{self.value} ({', '.join(filter(None, (self.row, self.column)))})"


class Table:
    """As it stands in a passage, whose text has a row a line and tabs between cells."""

    def __init__(self, chunk: Chunk, row: str) -> None:
        lines, self._language = chunk.text.split("\n"), chunk.language
        start = end = next(number for number, line in enumerate(lines) if line.strip() == row)
        while start and "\t" in lines[start - 1]:
            start -= 1
        while end + 1 < len(lines) and "\t" in lines[end + 1]:
            end += 1
        rows = [line for line in lines[start : end + 1] if line.strip()]
        count = _header_rows(rows)
        self.header, self._body = rows[:count], rows[count:]
        self._above = "\n".join([chunk.section, *lines[:start], *self.header])

    def total(self, row: str) -> str | None:
        """The row that sums this one with its neighbours."""
        stripped = [one.strip() for one in self._body]
        below = stripped[stripped.index(row) :] if row in stripped else []
        return next((one for one in below if _TOTAL.match(one)), None)

    def cell(self, row: str, question: str, ignored: Collection[str] = ()) -> Cell | None:
        """`ignored` are stems that say nothing of the column, such as those of the document's name."""
        if not (cells := next((one.split("\t") for one in self._body if one.strip() == row), None)):
            return None
        label = next((cell for cell in cells if cell), "")
        asked = telling_stems(spelt_out(question), self._language) - set(ignored)
        asked -= telling_stems(label, self._language)
        headings = self.headings(len(cells))
        places = [place for place, cell in enumerate(cells) if place > cells.index(label) and cell.strip("$€£ ")]
        fits = {place: self._fit(headings[place], cells[place], asked, question) for place in places}
        if not fits:
            return None
        if YEAR.search(question) and any(map(YEAR.search, headings)):  # No other column stands in for a missing year.
            fits |= {place: -3 for place, fit in fits.items() if fit <= 0 and not YEAR.search(headings[place])}
        ranks = {place: (fits[place], YEAR.findall(headings[place])[-1:]) for place in places}
        best = max(places, key=ranks.__getitem__)
        rivals = [place for place in places if ranks[place] == ranks[best]]
        if len({cells[place] for place in rivals}) > 1:  # Nothing in the question tells them apart.
            return None
        if _FISCAL.search(question) and _EARLY_DATE.search(headings[best]) and not _FISCAL.search(headings[best]):
            return None  # Firms differ on whether a year that ends so early is named for that January.
        value = self._with_unit(cells[best], label, headings[best], best)
        return Cell(
            value, label, _SCALE.sub("", headings[best]).strip() if value[-1:].isalpha() else headings[best], fits[best]
        )

    def cell_at(self, row: str, place: int) -> Cell:
        """`row` is as the text has it, with any empty cells at its start."""
        cells = row.split("\t")
        heading = self.headings(len(cells))[place]
        return Cell(self._with_unit(cells[place], cells[0], heading, place), cells[0], heading, 0)

    def headings(self, width: int) -> list[str]:
        """A heading over several columns stands in the first of them."""
        parts: list[list[str]] = [[] for _ in range(width)]
        for number, row in enumerate(self.header):
            heading = ""
            for place, cell in enumerate(row.split("\t")[:width]):
                is_last_row = number == len(self.header) - 1 and number > 0
                heading = cell if cell or is_last_row or place == 1 else heading
                parts[place] += [heading] if heading else []
        return [" ".join(dict.fromkeys(part)) for part in parts]

    def _fit(self, heading: str, cell: str, asked: set[str], question: str) -> float:
        fit = float(len(asked & telling_stems(heading, self._language)))
        if not fit and BESIDE_FIGURES.fullmatch(heading):
            return -4
        years, own_years = set(YEAR.findall(question)), set(YEAR.findall(heading))
        if years and own_years:
            fit += 1 if years & own_years else -3
        if _QUARTER.search(question):
            fit += 0.5 * bool(_QUARTER.search(heading)) - 2 * bool(_WHOLE_YEAR.search(heading))
        elif _PART_YEAR.search(heading) and not _PART_YEAR.search(question):
            fit -= 3
        is_change = bool(_CHANGE.search(heading)) or cell.endswith("%")
        return fit + (0.5 if _CHANGE.search(question) else -0.5) * is_change

    def _with_unit(self, cell: str, label: str, heading: str, place: int) -> str:
        scale = _SCALE.search(f"{heading} {label}") or _SCALE.search(_AMOUNT.sub("", self._above))
        value = re.sub(r"(?<=[$€£¥]) ", "", cell)
        if (
            not scale
            or not is_figure(cell)
            or not any(map(str.isdecimal, cell))
            or not is_scalable(f"{label} {heading} {cell}")
        ):
            return value
        column = "".join(cells[place] for row in self._body if len(cells := row.split("\t")) > place)
        currency = scale["currency"] or next((sign for sign in "$€£¥" if sign in column), "")
        return f"{'' if currency in value else currency}{value} {scale['scale'].lower()}"


def is_scalable(text: str) -> bool:
    """False for a rate or a sum per share, which a table's "in millions" does not cover."""
    return not _NOT_SCALED.search(text)


def spelt_out(question: str) -> str:
    """With the words that tables use for its abbreviations."""
    return _SHORT_FORM.sub(lambda short: f"{_SHORT_FORMS[short[0]]} ", question)


def is_of_other_period(text: str, question: str) -> bool:
    """Whether it gives a part of a year, where the question asks about no part."""
    is_part = _PART_FIGURES.search(text) and not _WHOLE_YEAR.search(text)
    return bool(is_part) and not (_QUARTER.search(question) or _PART_YEAR.search(question))


def _header_rows(rows: list[str]) -> int:
    """Those above the first that has a label and a value. Without values, those that leave the first column empty."""
    for number, row in enumerate(rows[: MOST_HEADER_ROWS + 1]):
        if any(is_value(cell) and not YEAR.fullmatch(cell) for cell in row.split("\t")[1:] if cell):
            while number > 1 and not any(rows[number - 1].split("\t")[1:]):  # The label of a group of rows.
                number -= 1
            return number
    count = next((number for number, row in enumerate(rows[:MOST_HEADER_ROWS]) if not row.startswith("\t")), 1)
    return max(count, 1) if len(rows) > 1 else 0
