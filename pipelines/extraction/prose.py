"""Values in running text, as the extractive reader marks them."""

import re
from collections.abc import Iterator, Sequence

from pipelines.answers.cells import YEAR, is_of_other_period
from pipelines.answers.quotes import quotes_in
from pipelines.answers.reader import read_span
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import COLON, labels_of
from pipelines.extraction.pages import DocumentPages, evidenced, page_text
from pipelines.extraction.shapes import shape_of
from pipelines.extraction.tally import Finding
from pipelines.extraction.values import typed, value_spans, whole_value
from pipelines.extraction.wording import wording_of
from pipelines.search.index.passages import Passage
from pipelines.search.index.terms import telling_stems

LEAST_MARGIN = 4.0  # In log odds. Stricter than for an answer, whose reader sees the quotation beside it.
LEAST_OTHER_WORDS = 2
LABEL_REACH = 5  # Words.

_BOUND = re.compile(r"\b(?:before|after|(?:more|less|fewer) than|up to|at least|over|under|e\.g\.) $", re.I)
# The reader cannot tell a figure from the one that it is compared with.
_COMPARISON = re.compile(r",? \(?(?:(?:as )?compared (?:to|with)|versus|vs\.|(?:up|down) from)\b.*", re.I)


def findings(field: Field, passages: Sequence[Passage], document: DocumentPages, reader: str) -> Iterator[Finding]:
    question, is_own_date = wording_of(field).question, labels_of(field, "en").is_own_date
    for passage in (one for one in passages if one.chunk.language in (None, "en")):
        sentences = {_COMPARISON.sub(".", one.text): one.text for one in quotes_in(passage) if not one.is_row}
        context = " ".join(sentences)
        span = read_span(reader, question, context) if context else None
        if span is None or span.margin < LEAST_MARGIN:
            continue
        holding = (one for one in sentences if context.find(one) <= span.start < context.find(one) + len(one))
        sentence = next(holding, "")
        text = _in_shape(field, whole_value(context, span.start, span.end, field.type), sentence)
        if not (text and _is_stated(text, sentence) and _is_of_field(field, text, sentence)):
            continue
        if field.type != "date" and not _bears_out(sentence, text, question, reader):
            continue
        (page,) = document.at([passage.chunk.page])
        is_first = page.number == document.numbers[0]
        if is_own_date and not (is_first and _is_first_date(text, page_text(page))):
            continue
        if found := typed(text, field.type, "en", page_text(page)):
            yield Finding(evidenced(found, page, sentences[sentence]), (is_first,))


def _in_shape(field: Field, text: str, sentence: str) -> str:
    """The whole of a telephone number, say, of which the reader may mark a part."""
    shape = shape_of(labels_of(field, "en")) if field.type == "text" else None
    return next((match[0] for match in shape.finditer(sentence) if text in match[0]), "") if shape else text


def _is_of_field(field: Field, text: str, sentence: str) -> bool:
    wording = wording_of(field)
    if field.type != "text" and YEAR.fullmatch(text) and not wording.is_year:
        return False
    if field.type == "number" and (is_of_other_period(sentence, wording.question) or not wording.suits_rate(sentence)):
        return False
    return labels_of(field, "en").is_spoken_of(sentence)


def _is_first_date(text: str, page: str) -> bool:
    """A document gives its own date before those that it speaks of."""
    start, end = next(value_spans(page, "date"), (0, 0))
    return page[start:end] == text


def _is_stated(text: str, sentence: str) -> bool:
    """Not a bound, and not under a label: one that named the field would have been found already."""
    before, found, after = sentence.partition(text)
    is_sentence = len(f"{before} {after}".split()) >= LEAST_OTHER_WORDS
    is_labelled = COLON.search(" ".join(before.split()[-LABEL_REACH:]))
    return bool(found) and is_sentence and not (is_labelled or _BOUND.search(before))


def _bears_out(sentence: str, text: str, question: str, reader: str) -> bool:
    """By itself, since it alone is quoted. Among the scattered lines of a form, the reader takes any for the answer."""
    if telling_stems(text, "en") <= telling_stems(question, "en"):  # It is only the field's own label.
        return False
    span = read_span(reader, question, sentence)
    if span is None or span.margin < 0:
        return False
    again = sentence[span.start : span.end]
    return again in text or text in again
