"""The column of a table that a field asks for, told by the periods and words of the headings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pipelines.answers.cells import BESIDE_FIGURES, YEAR
from pipelines.extraction.values import typed
from pipelines.extraction.wording import Length, Wording, lengths_in
from pipelines.search.index.terms import telling_stems

# How well a period suits a field that names none: an annual report gives its year, and an interim one its quarter.
_BY_DEFAULT: dict[Length | None, int] = {"year": 3, None: 2, "quarter": 1, "part": 0}
_SHORT_YEAR = re.compile(r"(?:\bFY ?|\b\d\d?[./]\d\d?[./]|\b(?:(?:19|20)|(?:FY|[QH]\d) ?)\d\d[-–/])(\d\d)(?![\d/.-])")
_FULL_YEAR = re.compile(r"(?:(?<=FY)|(?<=\d\.))(?:19|20)\d\d\b")
_CURRENT = re.compile(r"\b(?:this|current) (?:year|period|quarter)", re.I)
_CHANGE = re.compile(r"%|\b(?:change|increase|decrease|growth|percent|variance)", re.I)
_TOTAL = re.compile(r"\b(?:total|consolidated|group)\b", re.I)
# These say what kind of period or figure is meant, and nothing of which column has it.
_GENERAL = "end ended year period quarter months weeks fiscal financial full latest current total amount net date"


class Column(NamedTuple):
    place: int
    year: int  # In which its period ends, or 0.
    length: Length | None
    suits: int  # The higher, the better its period suits. Below 0, it is another than the field names.


def wanted_column(
    wording: Wording, label: str, cells: dict[int, str], headings: Sequence[str], language: str | None
) -> Column | None:
    """`cells` are a row's, by place. None if nothing tells the best from another with a different value."""
    asked = telling_stems(wording.text, language) - telling_stems(f"{label} {_GENERAL}", language)
    years, wants_change = set(map(int, YEAR.findall(wording.text))), bool(_CHANGE.search(wording.text))
    has_years = any(map(_year, headings))
    ranks: dict[Column, tuple[object, ...]] = {}
    for place, cell in cells.items():
        heading = headings[place]
        shared = len(asked & telling_stems(heading, language))
        if BESIDE_FIGURES.fullmatch(heading) and not shared:
            continue
        year, length = _year(heading), next(iter(lengths_in(heading)), None)
        is_other_year = bool(years and has_years and year not in years)
        column = Column(place, year, length, -1 if is_other_year else _suitability(length, wording.length))
        is_change = bool(_CHANGE.search(heading)) or cell.endswith("%")
        end = typed(heading, "date", language)
        latest = (year, str(end.value) if end else "", bool(_CURRENT.search(heading)))
        is_total = bool(_TOTAL.search(heading))
        ranks[column] = (column.suits >= 0, shared, is_change == wants_change, latest, column.suits, is_total)
    best = [column for column, rank in ranks.items() if rank == max(ranks.values())]
    is_decided = len({cells[column.place] for column in best}) == 1 or (best and best[0].suits < 0)
    return best[0] if is_decided else None


def _suitability(length: Length | None, wanted: Length | None) -> int:
    if wanted is None:
        return _BY_DEFAULT[length]
    return 1 if length == wanted else 0 if length is None else -1


def _year(heading: str) -> int:
    """Also from "FY23", "2022/23" and "30.06.23"."""
    years = [int(year) for year in (*YEAR.findall(heading), *_FULL_YEAR.findall(heading))]
    century = min(years, default=2000) // 100 * 100
    return max([*years, *(century + int(year) for year in _SHORT_YEAR.findall(heading))], default=0)
