"""Whether a printed label, such as "Invoice no." or a row's "Net sales", names a field."""

import re
from functools import lru_cache

from pipelines.extraction.fields import Field
from pipelines.search.index.terms import telling_stems

LONGEST_LABEL = 120
MOST_FORM_WORDS = 12

COLON = re.compile(r"[:：](?!\d|//)|：")
RATE = re.compile(r"(?:@ ?|\bat )?\d+(?:[.,]\d+)? ?%")  # "VAT 20%" labels the tax, and not its rate.

_REMARK = re.compile(r"[.;] (?=[A-Z])|\b(?i:excluding|without|not|rather than)\b")
_ALTERNATIVE = re.compile(r"[(),/]|\bor\b", re.I)
# "Net sales for the latest year" asks for net sales. The rest says which of them.
_QUALIFIER = re.compile(r"\b(?:for|at|during|as of|in)\b", re.I)
NUMBERING = re.compile(r"^\d{1,2}(?:\.\d{1,2})*[.)] ")
_DATED = re.compile(r" (?:on|at|as at|as of) (?:\w+ )?\d.*\d{4}$", re.I)
_OF_A_BILL = re.compile(r"(?<=^total)(?: amount)?(?: due| payable| to pay| incl\w*\.? \w+)?$", re.I)
# What a form adds to a label, as in "Name, if changed" or "Name as given in the charter".
_INSTRUCTION = re.compile(r"(?:,(?!\d)|\b(?:as|if|including)\b).*", re.I)
_ASIDE = re.compile(r"^\(\w+\) ?/|(?<=\S)\s*/?\s*\([^()]*\)|[⁽¹²³⁴-⁹⁰⁾*]")
_OR_WORD = re.compile(r"(?:\bor\b|/)\s*(?:other )?(\w+)", re.I)
_NUMBER_SIGN = re.compile(r"\b(?:no|nr|num)\b\.?(?=\W*$)|[#№]", re.I)
_INITIALS = re.compile(r"\b(?:[A-Z]\.){2,}")  # V.A.T. is VAT.
_OTHER_PARTYS = re.compile(r"your (?:letter|ref|order|date)", re.I)  # Elsewhere "your" is a stopword.
_NEUTRAL = "total exact full grand financial fiscal"
# The date of one of these is a document's own, which it gives under a bare "Date", or with no label at all.
_DOCUMENTS = "document letter memo memorandum invoice receipt report notice telegram meeting minutes issue issued"
_SELF_NAMING = ("invoice bill receipt", "meeting minutes")  # These say what they are, as a letter does not.


class Labels:
    def __init__(self, field: Field, language: str | None) -> None:
        self._language = language
        self._neutral = telling_stems(_NEUTRAL, language)
        self._number = telling_stems("number", language)  # A page may have only a sign for it.
        self._known = self._stems(f"{field.words} {field.description}")
        alternatives = _ALTERNATIVE.split(_REMARK.split(field.description)[0])
        phrases = (self._stems(_QUALIFIER.split(phrase)[0]) for phrase in (*alternatives, field.words))
        self._phrases = [phrase - self._neutral or phrase for phrase in phrases if phrase]
        self._date = self._stems("date")
        self.is_own_date = field.type == "date" and self._known <= self._date | self._stems(_DOCUMENTS)
        kinds = map(self._stems, _SELF_NAMING if language in (None, "en") else ())
        self._kinds = [kind for kind in kinds if kind & self._known]

    def may_be_among(self, stems: set[str]) -> bool:
        """A quick test of a whole page."""
        is_of_kind = all(kind & stems for kind in self._kinds)
        return any(phrase - self._number <= stems for phrase in self._phrases) or (self.is_own_date and is_of_kind)

    def fit(self, label: str) -> int:
        """How many of the field's words it has. It must have a whole phrase of them, and no word of its own."""
        if len(label) > LONGEST_LABEL:
            return 0
        core = label
        for noise in (NUMBERING, _ASIDE, RATE, _DATED, _OF_A_BILL):
            core = noise.sub("", core).strip()
        core = _OR_WORD.sub(lambda choice: f" {choice[1]}" if self._stems(choice[1]) <= self._known else "", core)
        stems = self._stems(core)
        if not stems - self._neutral <= self._known or not any(phrase <= stems for phrase in self._phrases):
            return 0
        return len(stems - self._neutral) or 1

    def preference(self, label: str) -> int:
        """Of "total revenue or net sales", a document that has both gives the first."""
        stems = self._stems(label)
        return -next((n for n, phrase in enumerate(self._phrases) if phrase <= stems), len(self._phrases))

    def fit_on_form(self, label: str) -> float:
        if len(label.split()) > MOST_FORM_WORDS:
            return 0  # It is part of a sentence.
        label = label.strip("() ") if label.startswith("(") else _DATED.sub("", _ASIDE.sub("", label))
        label = _INSTRUCTION.sub("", label)
        return self.fit(label) or (0.5 if self.is_own_date and self._stems(label) == self._date else 0)

    def _stems(self, text: str) -> set[str]:
        return label_stems(_NUMBER_SIGN.sub(" number", text), self._language)


def label_stems(text: str, language: str | None) -> set[str]:
    stems = telling_stems(_INITIALS.sub(lambda letters: letters[0].replace(".", "") + " ", text), language)
    return stems | {"your"} if _OTHER_PARTYS.match(text) else stems


@lru_cache(maxsize=1024)
def labels_of(field: Field, language: str | None) -> Labels:
    return Labels(field, language)
