"""What a question names: years, and proper names as told by their capitals."""

import calendar
from typing import NamedTuple

import regex

from pipelines.search.index.terms import is_stopword, words_of

ANY_YEAR = regex.compile(r"(?<!\d)(?:1[0-9]|20)\d\d(?!\d)")

_WORD = r"\p{Lu}[\p{L}\p{M}]*(?:&\p{Lu}+)?(?![\p{L}\d])"
_RUN = regex.compile(rf"(?<![\p{{L}}\d]){_WORD}(?:(?: & |[ -]){_WORD})*(?P<possessive>['’]s\b|(?<=s)['’](?=\s))?")
# With no article before it, an owner is a proper name however it is typed: "were walmart's", but "the keeper's".
_OWNER = regex.compile(r"(?<=\b(?:was|were|is|are|did|does|do|has|have|of|in|for)\s+)(\p{L}+)['’]s\b", regex.I)
_NO_NAMES = {"today", "yesterday", "tomorrow", "men", "women", "children", "people", "management", "everyone"}
_SENTENCE_START = regex.compile(r"(?:^|[.?!:]\W*)$")
_CALENDAR = {name.lower() for name in (*calendar.month_name, *calendar.month_abbr, *calendar.day_name)} | {"fy"}


class Name(NamedTuple):
    text: str
    words: tuple[str, ...]
    is_sure: bool  # Its capital is not just that of a sentence.
    is_possessive: bool


def names_in(question: str) -> list[Name]:
    if not any(map(str.islower, question)):
        return []
    names = []
    for run in _RUN.finditer(question):
        parts = run[0].removesuffix(run["possessive"] or "").split(" ")
        is_first = bool(_SENTENCE_START.search(question[: run.start()]))
        while parts and _is_common(parts[0]):
            parts, is_first = parts[1:], False
        while parts and _is_common(parts[-1]):
            parts.pop()
        if words := tuple(words_of(text := " ".join(parts))):
            names.append(Name(text, words, not is_first or bool(run["possessive"]), bool(run["possessive"])))
    return names


def owners_in(question: str) -> list[Name]:
    """Those of whom a question asks something, as Amcor in "Amcor's net sales"."""
    owners = [name for name in names_in(question) if name.is_possessive and not name.text.isupper()]
    for word in _OWNER.findall(question):
        if not _is_common(word) and word.lower() not in _NO_NAMES and all(word != one.text for one in owners):
            owners.append(Name(word, tuple(words_of(word)), True, True))
    return owners


def _is_common(word: str) -> bool:
    return len(word) < 2 or word.lower() in _CALENDAR or (not word.isupper() and is_stopword(word.lower(), "en"))
