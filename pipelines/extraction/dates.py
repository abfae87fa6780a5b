"""Dates that English marks by a turn of phrase, as in "for the year ended 31 March 1911" or "no later than"."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from itertools import pairwise

from pipelines.exports.page import ExportPage
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import labels_of
from pipelines.extraction.mentions import is_forecast, sentences_of, text_before
from pipelines.extraction.pages import evidenced, page_text
from pipelines.extraction.tally import Finding
from pipelines.extraction.values import Value, typed, value_spans
from pipelines.extraction.wording import wording_of
from pipelines.model.page import Block
from pipelines.search.index.terms import telling_stems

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
    "delivery_date": rf"\bdeliver\w*\b\D{{0,40}}{_BY}",
    "deadline": rf"\b(?:hear from|reply|respon\w+|return|send|let (?:me|us) have|back to us|due|submit\w*)\b.*{_BY}",
}
_DEADLINE_FOR = re.compile(r"\b(?:deadline|due date) (?:for|of) ([^,()]+)", re.I)
_ANY_DEADLINE = "reply response respond answer return submit submitting submission send sending"
_TERM = re.compile(r"\b(?:period|term)\b\D{0,40}$", re.I)
_UNTIL = re.compile(r" ?(?:to|until|through|[-–—]) ?")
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
    if field.type != "date":
        return
    labels = labels_of(field, page.content.language)
    for term in (term for term in _CUES if labels.is_only_for([term])):
        for _, before, value in _dates_after(re.compile(_CUES[term] + _WEEKDAY, re.I), page):
            if _subject(field) <= telling_stems(before, "en"):
                yield Finding(value, ())
    for end, term in enumerate(("start_date", "end_date")):
        if labels.is_only_for([term]):
            yield from (Finding(value, ()) for value in _ends_of_terms(page, end))


def _subject(field: Field) -> set[str]:
    """What a deadline is for. A document may set several."""
    named = _DEADLINE_FOR.search(wording_of(field).text)
    return telling_stems(named[1], "en") - telling_stems(_ANY_DEADLINE, "en") if named else set()


def _ends_of_terms(page: ExportPage, end: int) -> Iterator[Value]:
    """The first or the second date, as in "Period of cover: 1 May 1911 to 30 April 1912"."""
    context = page_text(page)
    for line in context.split("\n"):
        for pair in pairwise(value_spans(line, "date")):
            (start, first_end), (second_start, last) = pair
            term = _TERM.search(text_before(line, start))
            if term and _UNTIL.fullmatch(line, first_end, second_start):
                found = typed(line[slice(*pair[end])], "date", page.content.language, context)
                if found:
                    yield evidenced(found, page, line[start - len(term[0]) : last])


def _dates_after(cue: re.Pattern[str], page: ExportPage) -> Iterator[tuple[Block, str, Value]]:
    """Each with its block, and the text before it."""
    context = page_text(page)
    for block, sentence in sentences_of(page):
        for start, end in value_spans(sentence, "date"):
            before = text_before(sentence, start)
            is_wanted = cue.search(before) and not is_forecast(before)
            if is_wanted and (found := typed(sentence[start:end], "date", page.content.language, context)):
                yield block, before, evidenced(found, page, sentence)
