"""Values that follow their labels in running text, as in "net sales were $3.2 billion" or "Charity No. 702519"."""

import re
from collections.abc import Iterator

from pipelines.answers.quotes import sentences_in
from pipelines.exports.page import ExportPage
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import NAMES_A_CODE, Labels, labels_of
from pipelines.extraction.pages import evidenced, page_text
from pipelines.extraction.shapes import LISTING, SYMBOL
from pipelines.extraction.table_rows import NOT_ACTUAL
from pipelines.extraction.tally import Finding
from pipelines.extraction.values import Typed, signed, typed, value_spans
from pipelines.extraction.wording import Wording, wording_of
from pipelines.model.page import Block
from pipelines.search.index.terms import is_stopword

MOST_LABEL_WORDS = 8
MOST_TITLE_WORDS = 15
REACH = 300  # Characters.

_CODE = re.compile(r"(?<!\S)[A-Z/.-]*\d[A-Z\d/.-]*(?<![/.-])(?=[.,;)]?(?:\s|$))")
_ROUGHLY = "(?: (?:approximately|about|around|some))?"
_VERB = r"of|is|was|were|totall?ed|amounted to|reached|stood at|(?:increased|decreased|rose|fell|grew)(?: \S+%)? to"
_LINK = re.compile(
    r"(?:, including [\w ]{3,30},)?(?: (?:for|in|during) (?:the|fiscal) [\w -]{4,30}?)?"
    rf"(?: (?:{_VERB}){_ROUGHLY}(?: [a-z -]+ \()?|[.:]) ?$"
)
_BEFORE_A_LABEL = re.compile(
    r"[\d,;:.)•]$|^(?:reported|reports|recorded|posted|generated|declared|announced|under|quot(?:e|ing))$", re.I
)
_NOT_ALONE = re.compile(r" (?:to|and|or) [$€£¥]?\d|%| per ?cent")  # A range, or a change.
_EXPECTED = re.compile(r"\b(?:expect|anticipat|target|will be)", re.I)
_HAVING = re.compile(rf"\b(?:ha[ds]|have|(?<!compared )with|supported by|(?P<employ>employ(?:s|ed)?)){_ROUGHLY} $")


def findings(field: Field, page: ExportPage) -> Iterator[Finding]:
    """In the order of the page, since a document's own particulars come first in it."""
    labels, language, context = labels_of(field, page.content.language), page.content.language, page_text(page)
    for _, sentence in sentences_of(page):
        stated = _codes(labels, sentence) if field.type == "text" else _stated(field, sentence, language, context)
        yield from (Finding(evidenced(found, page, sentence), ()) for found in stated)


def unlabelled(field: Field, page: ExportPage, is_first: bool) -> Iterator[Finding]:
    """Texts that need no label: a share's listing, and one of the values that the description lists."""
    if field.type != "text":
        return
    labels = labels_of(field, page.content.language)
    for part in (part for part in LISTING.groupindex if labels.is_only_for([part])):
        for _, sentence in sentences_of(page):
            if (listing := LISTING.search(sentence) or SYMBOL.search(sentence)) and part in listing.groupdict():
                yield Finding(evidenced(Typed(listing[part], listing[part]), page, sentence), ())
    if is_first:
        yield from _options(wording_of(field), page)


def sentences_of(page: ExportPage) -> Iterator[tuple[Block, str]]:
    """A table's cell counts as one."""
    for block in page.blocks:
        yield from ((block, one) for part in re.split(r"[\t\n]", block.text) for one in sentences_in(part))


def text_before(sentence: str, start: int) -> str:
    """Of limited length, since a list of figures may pass for one sentence."""
    return sentence[max(start - REACH, 0) : start]


def is_forecast(text: str) -> bool:
    return bool(_EXPECTED.search(text) or NOT_ACTUAL.search(text))


def _stated(field: Field, sentence: str, language: str | None, context: str) -> Iterator[Typed]:
    labels, wording = labels_of(field, language), wording_of(field)
    if field.type != "date" and not wording.suits(sentence):
        return
    for start, end in value_spans(sentence, field.type):
        before, after = text_before(sentence, start), " ".join(sentence[end : end + REACH].split()[:3])
        if is_forecast(before) or _NOT_ALONE.match(sentence, end) or not wording.suits_rate(after):
            continue
        link = _LINK.search(before)
        label = _label_ending(labels, before[: link.start()] if link else before, field.type == "date" or bool(link))
        if field.type == "integer":
            label = label or _counted(labels, before, after)
        found = label and typed(sentence[start:end], field.type, language, context)
        if label and found and (found.unit != "%" or wording.is_rate):
            yield from filter(None, [signed(found, label, field.name_and_description)])


def _counted(labels: Labels, before: str, after: str) -> str | None:
    """As in "we had 86 volunteers", whose label follows it."""
    if not (having := _HAVING.search(before)):
        return None
    nouns = ["employees"] if having["employ"] else [" ".join(after.split()[:count]) for count in (1, 2)]
    return next(filter(labels.fit, nouns), None)


def _codes(labels: Labels, sentence: str) -> Iterator[Typed]:
    for code in _CODE.finditer(sentence):
        before = text_before(sentence, code.start()).removesuffix(" is ").rstrip(" .:")
        if _label_ending(labels, before, bool(NAMES_A_CODE.search(before))):
            yield Typed(code[0], code[0])


def _label_ending(labels: Labels, text: str, is_linked: bool) -> str | None:
    """It must be a whole phrase: "passenger revenue" is not the revenue."""
    words = text.split() if is_linked else []
    for start in range(max(len(words) - MOST_LABEL_WORDS, 0), len(words)):
        before = words[start - 1] if start else "."
        is_whole = _BEFORE_A_LABEL.search(before) or (is_stopword(before.lower(), "en") and before not in ("of", "in"))
        if is_whole and labels.fit(label := " ".join(words[start:])):
            return label
    return None


def _options(wording: Wording, page: ExportPage) -> Iterator[Finding]:
    """The one of the description's values that the page's titles have."""
    titles = [block.text for block in page.blocks if len(block.text.split()) <= MOST_TITLE_WORDS]
    patterns = (re.compile(rf"(?<![\w-]){re.escape(option)}(?![\w-])", re.I) for option in wording.options)
    found = [match for pattern in patterns if (match := next(filter(None, map(pattern.search, titles)), None))]
    if len(found) == 1:
        yield Finding(evidenced(Typed(found[0][0], found[0][0]), page, found[0].string), ())
