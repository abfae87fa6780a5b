"""What a question asks of keyword search. Double quotes are its only syntax, and no text is an error."""

import re
from itertools import pairwise
from typing import NamedTuple

from pipelines.search.index.terms import is_unspaced, words_of

MOST_NAMED_PAGES = 10

_QUOTED = re.compile(r'"([^"]*)"|[“„]([^“”„]*)[”“]|«([^«»]*)»|「([^「」]*)」')
_BREAK = re.compile(r"[\s,;、。，；]")
_NUMBERED_PAGES = re.compile(r"\b(?:pages?|slides?|pp?\.)\s*(\d{1,5})\b(?:\s*(-|–|to|and)\s*(\d{1,5})\b)?", re.I)
_ORDINALS = {"cover": 1, "title": 1, "first": 1, "second": 2, "third": 3, "last": -1, "final": -1}
_ORDINAL_PAGE = re.compile(rf"\b({'|'.join(_ORDINALS)}|\d{{1,5}}(?=st|nd|rd|th))(?:st|nd|rd|th)? (?:page|slide)\b")


class Query(NamedTuple):
    words: tuple[str, ...]  # All of them, in order, quoted or not.
    phrases: tuple[tuple[str, ...], ...]
    only_phrases: bool
    joined: frozenset[tuple[str, str]]  # Characters of unspaced scripts that were typed side by side.
    pages: tuple[int, ...]  # Those that it names, as in "on page 12". The last page is -1.


def parse_query(text: str) -> Query:
    quoted = (tuple(words_of(match[0])) for match in _QUOTED.finditer(text))
    phrases = tuple(dict.fromkeys(filter(None, quoted)))
    unquoted = _QUOTED.sub(" ", text)
    pairs = (pair for run in _BREAK.split(text) for pair in pairwise(words_of(run)))
    joined = frozenset(pair for pair in pairs if all(map(is_unspaced, pair)))
    only_phrases = bool(phrases) and not words_of(unquoted)
    return Query(tuple(words_of(text)), phrases, only_phrases, joined, _named_pages(unquoted))


def _named_pages(text: str) -> tuple[int, ...]:
    pages = [_ORDINALS.get(word) or int(word) for word in _ORDINAL_PAGE.findall(text.lower())]
    for first, link, last in _NUMBERED_PAGES.findall(text):
        if link.lower() == "and":
            pages += [int(first), int(last)]
        else:
            pages += range(int(first), max(int(first), int(last or 0)) + 1)[:MOST_NAMED_PAGES]
    return tuple(dict.fromkeys(filter(None, pages)))[:MOST_NAMED_PAGES]
