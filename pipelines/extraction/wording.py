"""What a field's name and description ask for, apart from their examples, units and remarks."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from pipelines.extraction.fields import Field
from pipelines.extraction.scales import CENTS, scale_note

Length = Literal["year", "quarter", "part"]  # Of a reported period. A part is six or nine months.

_SENTENCE_END = re.compile(r"(?<=[a-z)]{3}[.?])\s+(?=[A-Z])|;\s|\s[-–—]\s")
_EXAMPLES = re.compile(
    r"\b(?:e\.?g\b\.?|for (?:example|instance)|such as|like|one of)[,:]?\s*((?:(?!\. [A-Z])[^()])*)", re.I
)
_CHOICES = re.compile(r"[(:]([^()]+(?:,|/| or )[^()]+)\)?\.?$")
_BETWEEN_OPTIONS = re.compile(r",|/|\bor\b|\betc\b")
_EXCLUDED = re.compile(r"\b(?:excluding|excl|without|not|rather than|ignoring)\b[^().,;]*", re.I)
_REMARK = re.compile(r"\b(?:if|unless|leave|convert\w*|negative)\b[^().,;]*", re.I)
_CURRENCY = r"(?:(?:US|U\.S\.) ?)?(?:dollars|euros|cents|pence|pounds(?: sterling)?|USD|EUR|GBP|CHF|[$€£¥])"
_SCALE = r"(?:thousands?|millions?|billions?)"
_UNIT = re.compile(
    rf"(?:\b(?:expressed |stated |given )?in )?(?:whole |full )?(?<!\w)"
    rf"(?:{_SCALE}(?: of)?(?: {_CURRENCY})?|{_CURRENCY}(?: ?(?:{_SCALE}|m[mn]?|bn|k|'?000s?))?)(?!\w)",
    re.I,
)
_UNIT_IN_NAME = re.compile(r" (?:usd|eur|gbp)?(?:m|mm|mn|k|bn|musd)$", re.I)
_ASKED_SCALE = re.compile(r"\b(thousand|million|billion)s?\b", re.I)
_UNSCALED = re.compile(r"\b(?:whole|absolute|actual|multipl\w+)\b|\bfull (?:amount|figure|number|unit|dollar)", re.I)
_A_YEAR = re.compile(r"^(?:(?:the|in|what|which) )*year\b|\byear$", re.I)
_RATE = re.compile(r"%|\b(?:rate|per ?cent\w*|pct|margin|ratio|growth|yield|change)\b", re.I)
_GROSS = re.compile(r"\b(?:(?:incl\w*\.?|inc\.?|with)(?: of| all| any)? (?:tax|VAT|GST)|(?:tax|VAT).inclu)", re.I)
_NET = re.compile(r"(?:\+|\b(?:plus|before|ex\.?|excl\w*\.?(?: of)?)) ?(?:tax|VAT|GST)", re.I)
_LIST = re.compile(r",(?: (?!and\b)\w+){0,3} or\b")
_BRACKETS = re.compile(r"\(([^()]*)\)")
_ASKING = re.compile(r"(?:who|what|when|where|which|how)\b", re.I)
_LEADING = re.compile(r"^(?:(?:the|a|an|our|its|what|who|which|is|was|are|were|how much|how many)\s+)+", re.I)
_OWNER = re.compile(r"\b(?:company|registrant|filer|issuer|group|firm)['’]s\s+", re.I)
_NO_LABEL = re.compile(r"\b(?:is|was) (?:from|to|for|by)$")  # "Who the invoice is from" is not the invoice.
_PERIOD = re.compile(r"\b(?:period|year|quarter)", re.I)
_ANY_PERIOD = re.compile(r"(?:\bor |/)(?:\w+ ){0,2}period|\bperiod(?: or |/)", re.I)
_INTERVAL = re.compile(
    r"\b(?:(?:per|a|each) (?:calendar )?|(?=\w+(?:ly|al)\b))(?P<unit>week|month|quarter|year|annu)", re.I
)
_LENGTHS: dict[Length, re.Pattern[str]] = {
    "quarter": re.compile(r"\bquarter|\bQ[1-4]\b|\b(?:three|3)[ -]months?|\b(?:1[2-6]|thirteen)[ -]weeks?", re.I),
    "part": re.compile(r"\b(?:(?:six|nine|[69]).months?|(?:2[4-8]|3[6-9]|40).weeks?|half|H[12]|YTD|to.date)\b", re.I),
    "year": re.compile(r"\byear(?![ -]to)|\bannual|\bFY|\b(?:twelve|12)[ -]months?|\b5[23][ -]weeks?|\bfifty-", re.I),
}


class Wording(NamedTuple):
    name: str  # In words.
    alternatives: tuple[str, ...]  # The description's ways to call the value, the best first.
    text: str  # All that the description says for the value, and not against others.
    options: tuple[str, ...]  # Values that it lists for a text.
    scale: str | None  # Such as "million", if it wants a number in those.
    is_money: bool  # It names a currency or a scale.
    is_rate: bool  # It may be a percentage.
    length: Length | None  # None if any period will do.
    question: str
    is_gross: bool  # It asks for a sum with its tax.
    intervals: set[str]  # As a rent's month.

    @property
    def is_year(self) -> bool:
        return bool(_A_YEAR.search(self.name) or _A_YEAR.match(self.text))

    def suits(self, text: str) -> bool:
        """Unless the text speaks only of periods of another length."""
        lengths = lengths_in(text)
        return self.length is None or not lengths or self.length in lengths

    def suits_rate(self, text: str) -> bool:
        """A rent per month is no annual one, and a price "plus tax" has none in it."""
        if self.is_gross and _NET.search(text):
            return False
        given = _intervals(text)
        return not (self.intervals and given) or bool(self.intervals & given)


@lru_cache(maxsize=1024)
def wording_of(field: Field) -> Wording:
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", field.words)
    name = _UNIT_IN_NAME.sub("", _tidy(_UNIT.sub("", words))) or words
    # A text's examples are values. A number's are other labels for it.
    included = _EXCLUDED.sub("", _EXAMPLES.sub("" if field.type == "text" else _as_labels, field.description))
    stated = _REMARK.sub("", included)
    text = _tidy(_UNIT.sub("", _SENTENCE_END.split(stated)[0]))
    return Wording(
        name,
        _alternatives(text),
        text,
        _options(field.description) if field.type == "text" else (),
        _scale(field, f"{words} {stated}"),
        bool(_UNIT.search(field.name_and_description)),
        bool(_RATE.search(field.name_and_description)),
        _length(name, included),
        _question(_tidy(_BRACKETS.sub("", text)) or name, field.type == "integer"),
        bool(_GROSS.search(f"{name} {text}")),
        _intervals(f"{name} {text}"),
    )


def lengths_in(text: str) -> list[Length]:
    """The shortest first."""
    return [length for length, pattern in _LENGTHS.items() if pattern.search(text)]


def _intervals(text: str) -> set[str]:
    return {match["unit"].lower()[:3].replace("ann", "yea") for match in _INTERVAL.finditer(text)}


def _length(name: str, description: str) -> Length | None:
    """Where it names several, as in "the year, or else the quarter", the document decides."""
    lengths = lengths_in(description if _PERIOD.search(description) else f"{name} {description}")
    return lengths[0] if len(lengths) == 1 and not _ANY_PERIOD.search(description) else None


def _as_labels(examples: re.Match[str]) -> str:
    return "" if any(map(str.isdecimal, examples[1])) else f" or {examples[1]}"


def _tidy(text: str) -> str:
    return " ".join(re.sub(r"\(\W*\)", "", text).split()).strip(" ,.:")


def _alternatives(text: str) -> tuple[str, ...]:
    """Commas part alternatives only in a list that ends with "or". After any other comes a remark."""
    main, is_list = _BRACKETS.sub("", text), _LIST.search(text)
    parts = [main if is_list else main.partition(",")[0], *_BRACKETS.findall(text)]
    found = (one for part in parts for one in re.split(r",|/|\bor\b(?! \(?loss)", part))
    labels = (_OWNER.sub("", _LEADING.sub("", one.strip(" ?"))) for one in found)
    return tuple(label for label in labels if label and not _NO_LABEL.search(label))


def _options(description: str) -> tuple[str, ...]:
    listed = _EXAMPLES.search(description) or _CHOICES.search(description)
    parts = _BETWEEN_OPTIONS.split(listed[1]) if listed else []
    options = tuple(filter(None, (_LEADING.sub("", part.strip(" .\"'“”‘’")) for part in parts)))
    return options if len(options) > 1 else ()  # A single example shows only what a value looks like.


def _scale(field: Field, text: str) -> str | None:
    if field.type not in ("number", "integer") or _UNSCALED.search(text):
        return None
    named = _ASKED_SCALE.search(text)
    return named[1].lower() if named else "cent" if CENTS.search(text) else scale_note(text)


def _question(text: str, is_count: bool) -> str:
    if text.endswith("?") or _ASKING.match(text):
        return f"{text[0].upper()}{text[1:].rstrip('?')}?"
    subject = _LEADING.sub("", text if text[:2].isupper() else text[0].lower() + text[1:])
    counted = re.fullmatch(r"(?:\w+ )?number of (.+)", subject) if is_count else None
    return f"How many {counted[1]}?" if counted else f"What is the {subject}?"
