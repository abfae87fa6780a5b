"""Whether a printed label, such as "Invoice no." or a row's "Net sales", names a field."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from pipelines.extraction.fields import Field
from pipelines.extraction.synonyms import terms_among, with_standard_terms
from pipelines.extraction.wording import wording_of
from pipelines.search.index.terms import DEFAULT_LANGUAGE, is_stopword, stem, words_of

LONGEST_LABEL = 160
MOST_FORM_WORDS = 12
BEST_FIT = MOST_FORM_WORDS
IMPLIED_FIT = 0.75  # Of a label that leaves it to its value to show that it is a date.

COLON = re.compile(r"[:：](?!\d|//)|：")
RATE = re.compile(r"(?:@ ?|\bat )?\d+(?:[.,]\d+)? ?%")  # "VAT 20%" labels the tax, and not its rate.
NAMES_A_CODE = re.compile(r"(?:\b(?:no|nr|number|ref|reference|id|order)\.?|[#№])$", re.I)
NUMBERING = re.compile(r"^\d{1,2}(?:\.\d{1,2})*[.)] ")

_DATED = re.compile(r" (?:on|at|as at|as of) (?:\w+ )?\d.*\d{4}$", re.I)
_OF_A_BILL = re.compile(r"(?<=^total)(?: amount)?(?: due| payable| to pay| inc(?:l|luding)?\.? \w+)?$", re.I)
_WITH_TAX = re.compile(
    r"(?:gross total|total(?: amount)? (?:due|payable|to pay|gross|\(?inc(?:l|luding)?\.? \w+\)?))\W*", re.I
)
_INCLUDING = re.compile(r"\b(?:inc|incl|including|inclusive)\b(.*)", re.I)
_AS_CARRIED = re.compile(r", (?:net|(?:excluding|less|net of) current (?:portion|maturities))$", re.I)
_OWNER = re.compile(r"^(?:company|registrant|issuer)['’]s ", re.I)
_CURRENCY = re.compile(r"\b(?:in )?(?:USD|EUR|GBP|CHF|CAD|AUD)\b")
# What a form adds to a label, as in "Name, if changed" or "Name as given in the charter".
_INSTRUCTION = re.compile(r"(?:,(?!\d)|\b(?:as|if|including)\b).*", re.I)
_ASIDE = re.compile(r"^\(\w+\) ?/|(?<=\S)\s*/?\s*\([^()]*\)(?:/(?=\w))?|[⁽¹²³⁴-⁹⁰⁾*]")
_OR_WORD = re.compile(r"(\w+)\.?\s*(?:\bor\b|/|(?<=basic )and\b)\s*(?:other )?(\w+)", re.I)
_NUMBER_SIGN = re.compile(r"\b(?:no|nr|num)\b\.?(?=\W*$|\W+[A-Z/-]*\d)|[#№]", re.I)
_INITIALS = re.compile(r"\b(?:[A-Z]\.){2,}")  # V.A.T. is VAT.
_TO_OWNERS = re.compile(r"\b(?:attributable|available) to (?!non-?controlling|minority)(?:[^:,—–\t\n]|, Inc)*", re.I)
_PER_SHARE = re.compile(r"\bper (?:(basic|diluted) )?(?:common |ordinary )?share\b(?: of common stock)?", re.I)
_TAX_ON = re.compile(r"tax(?:ation)? on\b", re.I)  # "Tax on profit" has all the words of "profit after tax".
_OTHER_PARTYS = ("letter", "ref", "reference", "order", "date")  # Before any other word, "your" is a stopword.
# "Net sales for the latest year" asks for net sales. The rest says which of them.
_QUALIFIERS = frozenset(words_of("for at during as in on that which who where when whose including"))
_NEUTRAL = "name amount value figure exact full grand financial fiscal legal reported consolidated gaap ifrs own"
_VAGUE = "date day number type person length total period"  # A description that is cut down to these says nothing.
# Words by which a label may narrow a standard term.
_NARROWED = {
    "net_income": "attributable",
    "earnings_per_share": "attributable diluted net income",
    "operating_cash_flow": "net",
    "employees": "average monthly number",
}
# The date of one of these is a document's own, which it gives under a bare "Date", or with no label at all.
_DOCUMENTS = "document letter memo memorandum invoice receipt report notice telegram meeting minutes order certificate"
_ISSUED, _HELD = "date issue issued written sent dated", "date held"
_RECEIVED = re.compile(r"\bdate of receipt\b", re.I)  # Of something else than a receipt.
_IMPLIED = "date deadline"
_SELF_NAMING = ("invoice bill receipt", "meeting minutes")  # These say what they are, as a letter does not.


class Labels:
    def __init__(self, field: Field, language: str | None) -> None:
        self._language, wording = language or DEFAULT_LANGUAGE, wording_of(field)
        self._neutral, self._total = self._stems(_NEUTRAL), self._stems("total")
        self._number = self._stems("number")  # A page may have only a sign for it.
        self._own = self._stems(wording.name) | self._stems(wording.text)
        described, named = self._phrases_of(wording.alternatives), self._phrases_of([wording.name])
        self._phrases = described + named
        self._terms = set().union(*self._phrases)  # Stems, and the standard terms of `synonyms`.
        narrowing = " ".join(words for term, words in _NARROWED.items() if self.is_for(term))
        narrowing += "" if wording.intervals else " annual"
        self._known = self._own | self._terms | self._neutral | self._total | self._stems(narrowing)
        self._is_gross = wording.is_gross
        without = self._all_stems(f"{wording.name} {_INCLUDING.sub('', wording.text)}")
        self._included = self._all_stems(" ".join(_INCLUDING.findall(wording.text))) - without
        implied = _IMPLIED.split() if field.type == "date" else []
        self._implied = [word for word in implied if self._stems(word) <= self._own]
        spelt = [self._stems(" ".join(phrase).replace("_", " ")) for phrase in self._phrases if self._implied]
        optional = self._number | self._stems(" ".join(self._implied))
        self._least = [phrase - optional for phrase in (*self._phrases, *spelt)]  # What a page must have.
        documents = self._stems(_DOCUMENTS)
        self._dated = self._stems(_HELD if self.is_for("meeting") else _ISSUED)
        own_date = self._dated | documents
        is_named = any(phrase <= own_date and phrase & documents for phrase in named)
        is_own = (is_named or self._own <= own_date) and not _RECEIVED.search(field.name_and_description)
        self.is_own_date = field.type == "date" and is_own
        kinds = map(self._stems, _SELF_NAMING if self._language == "en" else ())
        self._kinds = [kind for kind in kinds if kind & self._own]

    def is_for(self, term: str) -> bool:
        """Whether the field asks for this word, or this standard term."""
        return self._stems_of([term]) <= self._terms

    def is_only_for(self, terms: Iterable[str]) -> bool:
        """Whether its name, or a whole phrase of its description, has no other words."""
        stems = self._stems_of(list(terms))
        return any(phrase <= stems for phrase in self._phrases)

    def may_be_among(self, stems: set[str]) -> bool:
        """A quick test of a whole page's `label_stems`."""
        is_of_kind = all(kind & stems for kind in self._kinds)
        is_implied = (self.is_own_date and is_of_kind) or (self._is_gross and self._total <= stems)
        return is_implied or any(least <= stems for least in self._least)

    def is_spoken_of(self, sentence: str) -> bool:
        return bool(self._terms & label_stems(sentence, self._language) - self._number)

    def fit(self, label: str) -> int:
        """How many of the field's words it has. It must have a whole phrase of them, and no word of its own."""
        if len(label) > LONGEST_LABEL:
            return 0
        if self._is_gross_total(label):
            return BEST_FIT
        core = self._core(label)
        if _TAX_ON.match(core) and not self.is_only_for(["tax", "income"]):
            return 0
        if self._included and self._included & self._all_stems(_INCLUDING.sub("", core)):
            return 0  # "Total VAT" is only what a total with VAT includes.
        for stems in (*self._forms(core), self._stems(label)):
            if stems <= self._known and any(phrase <= stems for phrase in self._phrases):
                return len(stems - self._neutral - self._total) or 1
        return 0

    def preference(self, label: str) -> tuple[int, int, bool]:
        """Of "revenue or net sales", a document that has both gives the first. Own words come before synonyms."""
        own, standard = self._forms(self._core(label))
        places = (n for n, phrase in enumerate(self._phrases) if phrase <= own or phrase <= standard)
        foreign = own - self._own - self._neutral - self._total
        place = -1 if self._is_gross_total(label) else next(places, len(self._phrases))
        return -place, -len(foreign), bool(own & self._total)

    def fit_on_form(self, label: str) -> float:
        if len(label.split()) > MOST_FORM_WORDS:
            return 0  # It is part of a sentence.
        label = label.strip("() ") if label.startswith("(") else _DATED.sub("", _ASIDE.sub(" ", label))
        label = _INSTRUCTION.sub("", label)
        if fit := self.fit(label):
            _, foreign, _ = self.preference(label)
            return fit + (not foreign)
        if any(self.fit(f"{label.strip(' .')} {word}") for word in self._implied) and self._stems(label):
            return IMPLIED_FIT
        stems = self._stems(label)
        return 0.5 if self.is_own_date and stems & self._dated and stems <= self._dated | self._own else 0

    def _is_gross_total(self, label: str) -> bool:
        """Whatever a bill is for, its sum with tax is what it says to pay."""
        return self._is_gross and bool(_WITH_TAX.fullmatch(label))

    def _phrases_of(self, alternatives: Sequence[str]) -> list[set[str]]:
        """In the field's own words first, and then in the standard terms."""
        own = [_words(text) for text in alternatives]
        phrases = [
            stems - self._neutral - self._total or stems - self._neutral or stems
            for words in (*own, *map(with_standard_terms, own))
            for stems in self._heads(words)
            if stems
        ]
        owners = self._stems("attributable")  # Accounts say so only where there are other owners.
        return phrases + [phrase - owners for phrase in phrases if phrase > owners]

    def _heads(self, words: Sequence[str]) -> Iterator[set[str]]:
        """The whole, and what comes before its first qualifier."""
        yield self._stems_of(words)
        end = next((n for n, word in enumerate(words) if word in _QUALIFIERS), 0)
        if not (head := self._stems_of(words[:end])) <= self._stems(_VAGUE) | self._neutral:
            yield head

    def _core(self, label: str) -> str:
        for noise in (NUMBERING, _OWNER, _ASIDE, RATE, _CURRENCY, _DATED, _OF_A_BILL, _AS_CARRIED):
            label = noise.sub(" ", label).strip()
        return _OR_WORD.sub(self._known_choice, label)

    def _known_choice(self, choice: re.Match[str]) -> str:
        """Of "state or other jurisdiction", the words that the field knows, or else the first."""
        known = [word for word in choice.groups() if any(form <= self._known for form in self._forms(word))]
        return " ".join(known) or choice[1]

    def _forms(self, text: str) -> tuple[set[str], set[str]]:
        words = _words(text)
        return self._stems_of(words), self._stems_of(with_standard_terms(words))

    def _all_stems(self, text: str) -> set[str]:
        return set().union(*self._forms(text))

    def _stems(self, text: str) -> set[str]:
        return self._stems_of(_words(text))

    def _stems_of(self, words: Sequence[str]) -> set[str]:
        return _telling(words, self._language)


def label_stems(text: str, language: str | None) -> set[str]:
    """All that a label in this text may have."""
    words = _words(_ASIDE.sub(" ", text)) + _words(text)
    return _telling([*words, *terms_among(words)], language or DEFAULT_LANGUAGE)


@lru_cache(maxsize=1024)
def labels_of(field: Field, language: str | None) -> Labels:
    return Labels(field, language)


def _words(text: str) -> list[str]:
    text = _INITIALS.sub(lambda letters: letters[0].replace(".", "") + " ", text)
    text = _PER_SHARE.sub(r"per share \1", _TO_OWNERS.sub("attributable", text))
    return words_of(_NUMBER_SIGN.sub(" number", text))


def _telling(words: Sequence[str], language: str) -> set[str]:
    following = [*words[1:], ""]
    return {
        stem(word, language)
        for word, after in zip(words, following, strict=False)
        if not is_stopword(word, language) or (word == "your" and after in _OTHER_PARTYS)
    }
