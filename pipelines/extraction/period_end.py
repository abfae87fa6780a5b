"""The day on which a report's period ends, as in "for the year ended 31 March 1911"."""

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
from pipelines.extraction.values import typed, value_spans
from pipelines.extraction.wording import wording_of

OPENING_PAGES = 3  # Later ones speak as much of other reports' periods.

_PERIODS = ("period", "year", "quarter", "fy")
_ENDS = ("end", "ended", "ending", "end_date", "last")
_OTHER_WORDS = ("fiscal", "reporting", "report", "accounting", "day", "date", "covered", "covers", "latest", "being")
_ENDED = re.compile(
    r"\b(?:year|period|quarter|months?|weeks)\b(?: \([^()]*\))?(?: from [\w ,/]{8,20})? (?:ended|ending|to)(?: on)? $"
    r"|\b\d{4} (?:to|through|[-–]) $",
    re.I,
)


@lru_cache(maxsize=1024)
def is_period_end(field: Field) -> bool:
    labels = labels_of(field, "en")
    is_named = any(map(labels.is_for, _PERIODS)) and any(map(labels.is_for, _ENDS))
    return field.type == "date" and is_named and labels.is_only_for((*_PERIODS, *_ENDS, *_OTHER_WORDS))


def findings(field: Field, page: ExportPage) -> Iterator[Finding]:
    """The text's first counts. Failing that, the latest in the tables, which give earlier periods beside it."""
    wording, context = wording_of(field), page_text(page)
    for order, (block, sentence) in enumerate(sentences_of(page)):
        for start, end in value_spans(sentence, "date"):
            before = text_before(sentence, start)
            is_wanted = _ENDED.search(before) and wording.suits(before) and not is_forecast(before)
            if is_wanted and (found := typed(sentence[start:end], "date", page.content.language, context)):
                day = date.fromisoformat(str(found.value)).toordinal()
                rank = (0, day) if block.type == "table" else (1, -page.number, -order, -start)
                yield Finding(evidenced(found, page, sentence), rank)
