"""Values that stand beside, under or over their labels, as on a form, an invoice or a cover sheet."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from pipelines.answers.cells import YEAR
from pipelines.exports.page import ExportPage
from pipelines.extraction.entries import Entries, Entry, text_of
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import COLON, IMPLIED_FIT, RATE, Labels, label_stems, labels_of
from pipelines.extraction.pages import evidenced, page_text
from pipelines.extraction.scales import scale_note
from pipelines.extraction.shapes import is_for_name, is_possible, shape_of
from pipelines.extraction.tally import Finding
from pipelines.extraction.value_places import value_places
from pipelines.extraction.values import Value, signed, typed
from pipelines.extraction.wording import wording_of
from pipelines.layout.geometry import union
from pipelines.model.page import Word

MOST_VALUE_WORDS = 25
MOST_RUN_ON_WORDS = 4
DATELINE_FIT = 0.2  # Below that of any label.
NO_VALUE = "Page {} has its label, but no plain {} with it."

# What may stand around a number or a date: a weekday or a place before it, and a unit or an aside after it.
_AROUND = re.compile(
    r"(?:(?:[^\d,():]{1,40}, ?|[A-Z][a-z]+day )(?:den |le |the )?)?\0[.,;]?"
    r"(?:(?: per| each|(?<=,) [a-z]+) \D{1,60}| (?!CR\b|DR\b|OD\b)[^\W\d]+\.?)?(?: \(\D*\))?"
)
_AFTER_A_CODE = re.compile(r"(?<=\d{4}) \(\D*\)$")
_NOTHING = re.compile(r"n/?a|n\.a\.|none|nil|unknown|not (?:known|applicable|given|stated)", re.I)


class Form:
    """One page, taken for a form."""

    def __init__(self, page: ExportPage, is_first: bool) -> None:
        self._page, self._text, self._language = page, page_text(page), page.content.language
        self._stems, self._is_first = label_stems(self._text, self._language), is_first

    def may_have(self, field: Field) -> bool:
        return labels_of(field, self._language).may_be_among(self._stems)

    def findings(self, field: Field) -> Iterator[Finding]:
        """One with no value stands for a blank, which no looser match may fill."""
        labels = labels_of(field, self._language)
        shape = shape_of(labels) if field.type == "text" else None
        for entry in self._entries:
            label, *rest = COLON.split(self._entries.whole_label(entry))
            if fit := labels.fit_on_form(label):
                places = value_places(self._entries, entry, field.type == "text", bool(shape))
                values = (self._value(field, entry, words) for words in places)
                if value := next(filter(None, values), None):
                    yield self._finding(value, fit)
                    continue
                if rest and fit != IMPLIED_FIT:
                    yield self._finding(Value(note=NO_VALUE.format(self._page.number, field.type)), fit)
            if field.type == "boolean" and (found := self._after_question(field, labels, entry)):
                yield found
                continue
            if not rest and (found := self._in_box(field, labels, entry)):
                yield found
                continue
            if not (rest or label.startswith("(")) and (found := self._before_figures(field, labels, entry)):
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
        """A date on a line of its own, as at the head of a letter, or beside what is too long for a label."""
        for entry in self._entries:
            *others, last = self._entries.row_of(entry)
            is_alone = entry is last and all(len(one.words) > MOST_RUN_ON_WORDS for one in others)
            if is_alone and (value := self._value(field, entry, entry.words)):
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

    def _after_question(self, field: Field, labels: Labels, entry: Entry) -> Finding | None:
        """As in "Insured? [X] Yes [ ] No", whose boxes may stand apart."""
        end = next((n for n, word in enumerate(entry.words, 1) if word.text.endswith("?")), 0)
        if not end:
            return None
        words = [word for one in self._entries.row_of(entry) if one.place >= entry.place for word in one.words]
        if not (words[end:] and (fit := labels.fit_on_form(text_of(words[:end])))):
            return None
        value = self._value(field, entry, words[end:])
        return self._finding(value, fit) if value else None

    def _before_figures(self, field: Field, labels: Labels, entry: Entry) -> Finding | None:
        """A label with no colon before its figures, as in "Invoice no. 4711" or "VAT 20% £45.00"."""
        starts = [n for n, word in enumerate(entry.words) if any(map(str.isdecimal, word.text))]
        if not starts or field.type == "date":  # `mentions` has those.
            return None
        if entry.line and entry.block.type != "table" and entry.text[0].islower():  # The end of a sentence.
            return None
        rate = RATE.match(text_of(entry.words[starts[0] :]))
        start = starts[0] + (len(rate[0].split()) if rate and len(starts) > 1 else 0)
        words = entry.words[start:]
        fit = len(words) <= MOST_RUN_ON_WORDS and labels.fit_on_form(text_of(entry.words[:start]))
        if not (fit and (value := self._value(field, entry, words))):
            return None
        is_year = YEAR.fullmatch(words[0].text.strip(".,;"))  # As in the heading "Net sales 2021".
        has_unit = value.unit and (value.unit != "%" or wording_of(field).is_rate)
        is_sure = not is_year if field.type == "text" else has_unit
        return self._finding(value, fit) if is_sure else None

    def _value(self, field: Field, label: Entry, words: Sequence[Word]) -> Value | None:
        """It must be all that stands there: "before 3 May 1850" is not that day."""
        if field.type == "text" and is_for_name(field, self._language):
            words = self._entries.before_address(words)
        text = text_of(words)
        found = typed(self._bare(field, text) if field.type == "text" else text, field.type, self._language, self._text)
        found = found and signed(found, label.text, field.name_and_description)
        if not found or len(words) > MOST_VALUE_WORDS or (field.type == "text" and COLON.search(text)):
            return None
        if _NOTHING.fullmatch(text) or (field.type == "number" and label.block.type == "table" and self.has_scale):
            return None
        if field.type != "text" and not _AROUND.fullmatch(text.strip("_ ").replace(found.printed, "\0")):
            return None
        if field.type == "number" and not wording_of(field).suits_rate(text):
            return None
        own = [word for word in words if word.text.strip(".,;") in found.printed] or words
        parts = (text, label.text) if label.text.startswith("(") else (label.text, text)
        quote = label.text if label.text.endswith(text) else "\n".join(parts)
        return evidenced(found, self._page, quote, union([word.box for word in own]))

    def _bare(self, field: Field, text: str) -> str:
        """A text without what is no part of it. Whoever signs for a party is not that party."""
        labels = labels_of(field, self._language)
        if shape := shape_of(labels):
            return match[0] if (match := shape.search(text)) else ""
        if text.startswith("/s/"):
            return text[3:] if labels.is_for("signer") else ""
        return _AFTER_A_CODE.sub("", text) if is_possible(field, self._language, text) else ""
