"""Chooses among the places in a document that give a field."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pipelines.extraction.values import Value
from pipelines.search.locate import folded

ROUNDED_FROM = 1e7  # A summary rounds such a figure, which a statement gives in full.
DISAGREEMENT = "It is given as {} on page {}, and as {} on page {}."
NO_SCALE = "Page {} gives {}, but does not say whether that is in thousands or millions, as other pages do."

Rank = tuple[float, ...]


class Finding(NamedTuple):
    value: Value
    rank: Rank  # Only the findings of the highest rank count.
    digits: str = ""  # Of a table's cell, as printed.
    lacks_scale: bool = False  # It is a sum of money, and its table does not say in what unit.

    def with_note(self, note: str) -> "Finding":
        return self._replace(value=replace(self.value, note=" ".join(filter(None, (self.value.note, note)))))


def chosen(findings: Sequence[Finding], has_scales: bool = False) -> Value:
    """The value that most places give. Where two are given equally often, to choose would be a guess.

    With `has_scales`, the document gives some of its sums in thousands or millions.
    """
    best = max(finding.rank for finding in findings)
    scaled = {one.digits: one for one in findings if one.digits and not one.lacks_scale}
    places = defaultdict(list)
    for finding in (one for one in findings if one.rank == best):
        same = scaled.get(finding.digits, finding) if finding.lacks_scale else finding
        places[_key(same.value)].append(same)
    first, *others = sorted(places.values(), key=len, reverse=True)
    finding = max(first, key=lambda one: len(one.digits))
    value = finding.value
    if others and len(others[0]) == len(first):
        other = others[0][0].value
        return Value(note=DISAGREEMENT.format(_shown(value), value.page, _shown(other), other.page))
    return Value(note=NO_SCALE.format(value.page, _shown(value))) if finding.lacks_scale and has_scales else value


def _key(value: Value) -> object:
    if isinstance(value.value, float | int) and abs(value.value) >= ROUNDED_FROM:
        return f"{value.value:.4g}"
    return folded(value.value) if isinstance(value.value, str) else value.value


def _shown(value: Value) -> str:
    return f"{value.value:,.15g}" if isinstance(value.value, float) else str(value.value)
