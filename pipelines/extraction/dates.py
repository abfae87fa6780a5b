"""Dates that English marks by a turn of phrase, as in "for the year ended 31 March 1911" or "no later than"."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache

from pipelines.exports.page import ExportPage
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import labels_of
from pipelines.extraction.mentions import is_forecast, sentences_of, text_before
from pipelines.extraction.pages import evidenced, page_text
from pipelines.extraction.tally import Finding
from pipelines.extraction.values import Value, typed, value_spans
from pipelines.extraction.wording import wording_of
from pipelines.model.page import Block

OPENING_PAGES = 3  # Later ones speak as much of other periods and other deadlines.

_PERIODS = ("period", "year", "quarter", "fy")
_ENDS = ("end", "ended", "ending", "end_date", "last")
_OTHER_WORDS = ("fiscal", "reporting", "report", "accounting", "day", "date", "covered", "covers", "latest", "being")
_ENDED = re.compile(
    r"\b(?:years?|period|quarter|months?|weeks)\b(?: \([^()]*\))?(?: from [\w ,/]{8,20})? (?:ended|ending|to)(?: on)? $"
    r"|\b\d{4} (?:to|through|[-–]) $",
    re.I,
)
_BY = r"\b(?:by|no later than|on or before)(?: [\d.:]+ ?[ap]\.?m\.? on)?"
# By the standard term of `synonyms`.
_CUES = {
    "start_date": r"\b(?:commenc(?:es?|ing)|begin(?:s|ning)?|start(?:s|ing)?|from and including)(?: on)?",
    "end_date": r"\b(?:expir(?:es?|ing)|terminates?)(?: on)?",
    "due_date": rf"\bpay(?:ment)?\b\D{{0,40}}{_BY}",
    "deadline": rf"\b(?:hear from|reply|respon\w+|return|send|let (?:me|us) have|back to us)\b.*{_BY}",
}
_WEEKDAY = r"(?: \w+day,?)? $"


@lru_cache(maxsize=1024)
def is_period_end(field: Field) -> bool:
    labels = labels_of(field, "en")
    is_named = any(map(labels.is_for, _PERIODS)) and any(map(labels.is_for, _ENDS))
    return field.type == "date" and is_named and labels.is_only_for((*_PERIODS, *_ENDS, *_OTHER_WORDS))


def period_ends(field: Field, page: ExportPage) -> Iterator[Finding]:
    """The text's first counts. Failing that, the latest in the tables, which give earlier periods beside it."""
    for order, (block, before, value) in enumerate(_dates_after(_ENDED, page)):
        if wording_of(field).suits(before):
            day = date.fromisoformat(str(value.value)).toordinal()
            yield Finding(value, (0, day) if block.type == "table" else (1, -page.number, -order))


def cued(field: Field, page: ExportPage) -> Iterator[Finding]:
    labels = labels_of(field, page.content.language)
    for term, cue in _CUES.items():
        if field.type == "date" and labels.is_only_for([term]):
            yield from (Finding(value, ()) for _, _, value in _dates_after(re.compile(cue + _WEEKDAY, re.I), page))


def _dates_after(cue: re.Pattern[str], page: ExportPage) -> Iterator[tuple[Block, str, Value]]:
    """Each with its block, and the text before it."""
    context = page_text(page)
    for block, sentence in sentences_of(page):
        for start, end in value_spans(sentence, "date"):
            before = text_before(sentence, start)
            is_wanted = cue.search(before) and not is_forecast(before)
            if is_wanted and (found := typed(sentence[start:end], "date", page.content.language, context)):
                yield block, before, evidenced(found, page, sentence)
