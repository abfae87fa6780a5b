"""Values that stand beside, under or over their labels, as on a form, an invoice or a cover sheet."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from pipelines.answers.cells import YEAR
from pipelines.exports.page import ExportPage
from pipelines.extraction.entries import Entries, Entry, text_of
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import COLON, NUMBERING, RATE, Labels, label_stems, labels_of
from pipelines.extraction.pages import evidenced, page_text
from pipelines.extraction.scales import scale_note
from pipelines.extraction.tally import Finding
from pipelines.extraction.values import Value, typed
from pipelines.layout.geometry import union
from pipelines.layout.tables.entries import is_figure
from pipelines.model.page import Word

SMALL_PRINT = 0.75
MOST_VALUE_WORDS = 25
MOST_RUN_ON_WORDS = 4
MOST_TITLE_WORDS = 15
RUN_ON_DATE_FIT, DATELINE_FIT = 0.4, 0.2  # Below that of any label that stands apart.
NO_VALUE = "Page {} has its label, but no plain {} with it."

# What may stand around a number or a date: a weekday or a place before it, and a unit or an aside after it.
_AROUND = re.compile(
    r"(?:(?:[^\d,():]{1,40}, ?|[A-Z][a-z]+day )(?:den |le |the )?)?\0[.,;]?"
    r"(?: per \D{1,20}| (?!CR\b|DR\b|OD\b)[^\W\d]+\.?)?(?: \(\D*\))?"
)
_NOTHING = re.compile(r"n/?a|n\.a\.|none|nil|unknown|not (?:known|applicable|given|stated)", re.I)


class Form:
    """One page, taken for a form."""

    def __init__(self, page: ExportPage, is_first: bool) -> None:
        self._page, self._text, self._language = page, page_text(page), page.content.language
        self._stems, self._is_first = label_stems(self._text, self._language), is_first

    def findings(self, field: Field) -> Iterator[Finding]:
        """One with no value stands for a blank, which no looser match may fill."""
        labels = labels_of(field, self._language)
        if not labels.may_be_among(self._stems):
            return
        for entry in self._entries:
            label, *rest = COLON.split(entry.text)
            if fit := labels.fit_on_form(label):
                values = (self._value(field, entry, words) for words in self._places(entry, field.type == "text"))
                if value := next(filter(None, values), None):
                    yield self._finding(value, fit)
                    continue
                if rest:
                    yield self._finding(Value(note=NO_VALUE.format(self._page.number, field.type)), fit)
            if not rest and (found := self._in_box(field, labels, entry)):
                yield found
                continue
            run_on = self._before_date if field.type == "date" else self._before_figures
            if not (rest or label.startswith("(")) and (found := run_on(field, labels, entry)):
                yield found
        if self._is_first and labels.is_own_date:
            yield from self._dateline(field)

    @cached_property
    def _entries(self) -> Entries:
        return Entries(self._page)

    @cached_property
    def has_scale(self) -> bool:
        """If so, a table's figure means little without its titles and headings."""
        return bool(scale_note(self._text))

    def _finding(self, value: Value, fit: float) -> Finding:
        """A document's own particulars come first in it."""
        return Finding(value, (fit, value.value is not None, -self._page.number))

    def _dateline(self, field: Field) -> Iterator[Finding]:
        """A date on a line of its own, as at the head of a letter."""
        for entry in self._entries:
            if len(self._entries.row_of(entry)) == 1 and (value := self._value(field, entry, entry.words)):
                over = self._entries.neighbour(entry, above=True)
                if not (over and over.text.endswith(":")):
                    yield self._finding(value, DATELINE_FIT)

    def _in_box(self, field: Field, labels: Labels, entry: Entry) -> Finding | None:
        """A cell whose first line labels the rest."""
        first, *rest = self._entries.lines_of(entry.words)
        if not rest or rest[0][0].text.islower() or entry.text.startswith("("):  # The lines are all one label.
            return None
        if not (fit := labels.fit_on_form(text_of(first))):
            return None
        value = self._value(field, entry, entry.words[len(first) :])
        return self._finding(value, fit) if value else None

    def _before_date(self, field: Field, labels: Labels, entry: Entry) -> Finding | None:
        """A title that ends in a label and a date, as in "Report for the year ended 31 March 1911"."""
        is_title = len(entry.block.text.split()) <= MOST_TITLE_WORDS
        if not (is_title and (found := typed(entry.text, "date", self._language, self._text))):
            return None
        before = entry.text.partition(found.printed)[0].split()
        fit = max(labels.fit(" ".join(before[-count:])) for count in range(1, MOST_RUN_ON_WORDS + 1))
        value = self._value(field, entry, entry.words[len(before) :]) if fit > 1 else None
        return self._finding(value, RUN_ON_DATE_FIT) if value else None

    def _before_figures(self, field: Field, labels: Labels, entry: Entry) -> Finding | None:
        """A label with no colon before its figures, as in "Invoice no. 4711" or "VAT 20% £45.00"."""
        starts = [n for n, word in enumerate(entry.words) if any(map(str.isdecimal, word.text))]
        if not starts:
            return None
        rate = RATE.match(text_of(entry.words[starts[0] :]))
        start = starts[0] + (len(rate[0].split()) if rate and len(starts) > 1 else 0)
        words = entry.words[start:]
        fit = len(words) <= MOST_RUN_ON_WORDS and labels.fit_on_form(text_of(entry.words[:start]))
        if not (fit and (value := self._value(field, entry, words))):
            return None
        is_year = YEAR.fullmatch(words[0].text.strip(".,;"))  # As in the heading "Net sales 2021".
        is_sure = value.unit if field.type in ("number", "integer") else not is_year
        return self._finding(value, fit) if is_sure else None

    def _value(self, field: Field, label: Entry, words: Sequence[Word]) -> Value | None:
        """It must be all that stands there: "before 3 May 1850" is not that day."""
        text = text_of(words)
        found = typed(text, field.type, self._language, self._text)
        if not found or len(words) > MOST_VALUE_WORDS or (field.type == "text" and COLON.search(text)):
            return None
        if _NOTHING.fullmatch(text) or (field.type == "number" and label.block.type == "table" and self.has_scale):
            return None
        if field.type != "text" and not _AROUND.fullmatch(text.strip("_ ").replace(found.printed, "\0")):
            return None
        own = [word for word in words if word.text.strip(".,;") in found.printed] or words
        parts = (text, label.text) if label.text.startswith("(") else (label.text, text)
        quote = label.text if label.text.endswith(text) else "\n".join(parts)
        return evidenced(found, self._page, quote, union([word.box for word in own]))

    def _places(self, label: Entry, is_text: bool) -> Iterator[Sequence[Word]]:
        """Where a label's value may be, the likeliest place first."""
        colon = next((n for n, word in enumerate(label.words) if COLON.search(word.text)), None)
        if colon is not None:
            last = label.words[colon]
            after = [Word(COLON.split(last.text, 1)[1], last.box), *label.words[colon + 1 :]]
            if words := [word for word in after if word.text]:
                yield words
                return
        if label.text.startswith("("):  # Printed forms put these under the blank.
            is_defined_term = label.text[1:2] in '"“'  # Of a contract, at the start of a line.
            if not is_defined_term and (over := self._entries.neighbour(label, above=True)):
                yield over.words
            return
        row = self._entries.row_of(label)
        if colon is not None or _has_value_beside(label, row, is_text):
            yield from (one.words for one in row if one.place == label.place + 1 and not self._is_box(one, label))
        under = self._entries.neighbour(label, above=False)
        if not under or self._is_box(under, label):
            return
        if label.block.type == "table":  # Under a column's heading stand many values, unless it has only one.
            has_value_under = label.block.text.strip().count("\n") == 1 or self._is_smaller(label.words, under.words)
        else:  # Under a section's heading stands its first line.
            has_value_under = colon is not None or not is_text
        if has_value_under:
            yield under.words

    def _is_box(self, entry: Entry, label: Entry) -> bool:
        """Whether it has a label of its own, numbered like this one or in smaller type than the rest of it."""
        first, *rest = self._entries.lines_of(entry.words)
        is_numbered = all(NUMBERING.match(one.text) for one in (entry, label))
        return is_numbered or (bool(rest) and self._is_smaller(first, rest[0]))

    def _is_smaller(self, words: Sequence[Word], others: Sequence[Word]) -> bool:
        return self._entries.height_of(words) < SMALL_PRINT * self._entries.height_of(others)


def _has_value_beside(label: Entry, row: Sequence[Entry], is_text: bool) -> bool:
    """In a table's header, or among headings, what stands beside a label is only another label."""
    if label.block.type != "table":
        is_last_pair = len(row) == label.place + 2 and all(COLON.search(one.text) for one in row[:-2])
        return is_last_pair and label.block.type != "heading"
    width, html = label.block.text.partition("\n")[0].count("\t") + 1, label.block.html
    is_header = label.line == 0 and ("<th" in html if html else width > 2)
    are_in_turn = label.place % 2 == width % 2 == 0 and not any(
        is_figure(one.text) for one in row if one.place % 2 == 0
    )
    return (are_in_turn or row[-1].place == label.place + 1) and not (is_header and is_text)
