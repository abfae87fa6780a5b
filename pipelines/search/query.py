"""What a question asks of keyword search. Its syntax is "phrases", OR, -word and prefix*, and no text is an error."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from pipelines.search.index.terms import is_unspaced, words_of

MOST_NAMED_PAGES = 10
LEAST_PREFIX = 2  # Letters.

_QUOTED = r'"[^"]*"|[“„][^“”„]*[”“]|«[^«»]*»|「[^「」]*」'
# A minus before a figure is a sign, and one between spaces a dash.
_TOKEN = re.compile(
    rf'(?P<minus>(?<!\S)-(?=[^\W\d_]|["“„«「]))?(?:(?P<quoted>{_QUOTED})|(?P<bare>(?:(?!{_QUOTED})\S)+))'
)
# What follows a question to say how the answer should look, such as "Round it to two places."
_INSTRUCTION = re.compile(
    r"(?<=[?.])\s*(?:Please|Answer|Round|Give|Write|Format|Return|Represent|Reply|Respond)\b[^?]*$", re.DOTALL
)
_ASKS = re.compile(r"\?|^\W*(?:what|which|who|when|where|why|how)\b", re.I)
# A question's words about the source. They are rare on its pages, and so would outweigh those about the matter.
_FRAMING = re.compile(
    r"\b(?:FY(?=\b|\d)|(?:according to|(?:in|of|from)) (?:the|this|these) "
    r"(?:document|paper|report|guide(?:book)?|slides?)\b"
    r"|(?:mentioned|shown|included|contained)(?= (?:in|on)\b))",
    re.I,
)
_NOT = re.compile(r'(?<=\s)(?:AND )?NOT (?=[^\W\d_]|"[^"]*"(?:\s|$))(?=(?:[^"]*"[^"]*")*[^"]*$)')  # Outside quotes.
_BREAK = re.compile(r"[\s,;、。，；]")
_NUMBERED_PAGES = re.compile(r"\b(?:pages?|slides?|pp?\.)\s*(\d{1,5})\b(?:\s*(-|–|to|and)\s*(\d{1,5})\b)?", re.I)
_ORDINALS = {"cover": 1, "title": 1, "first": 1, "second": 2, "third": 3, "last": -1, "final": -1}
_ORDINAL_PAGE = re.compile(rf"\b({'|'.join(_ORDINALS)}|\d{{1,5}}(?=st|nd|rd|th))(?:st|nd|rd|th)? (?:page|slide)\b")
_COVER = re.compile(r"\bon (?:the|its) (?:front )?cover\b(?! of| letter)", re.I)


class Term(NamedTuple):
    words: tuple[str, ...]  # Only a phrase has several.
    kind: Literal["word", "phrase", "prefix"]


class Query(NamedTuple):
    text: str  # Without its operators and what they exclude, for the models.
    words: tuple[str, ...]  # All that are wanted, in order, quoted or not.
    phrases: tuple[tuple[str, ...], ...]
    only_phrases: bool
    joined: frozenset[tuple[str, str]]  # Characters of unspaced scripts that were typed side by side.
    pages: tuple[int, ...]  # Those that it names, as in "on page 12". The last page is -1.
    wanted: tuple[tuple[Term, ...], ...]  # A match has one term of each group.
    excluded: tuple[Term, ...]

    @property
    def prefixes(self) -> list[str]:
        return [term.words[0] for group in self.wanted for term in group if term.kind == "prefix"]

    def without(self, words: Collection[str]) -> "Query":
        """Unless it has no others."""
        return self._replace(words=tuple(word for word in self.words if word not in words) or self.words)


def parse_query(text: str) -> Query:
    text = _INSTRUCTION.sub("", text) if "?" in text else text
    text = text if _ASKS.search(text) else _NOT.sub("-", text)
    tokens = list(_TOKEN.finditer(text))
    is_shouted = text.isupper() and text.rstrip().endswith("?")  # Then OR is a word like the others.
    wanted: list[tuple[Term, ...]] = []
    excluded: list[Term] = []
    kept: list[re.Match[str]] = []
    phrases: list[tuple[str, ...]] = []
    is_alternative = False
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        terms = list(_terms(token))
        if token["minus"]:
            excluded += _as_one(terms)
        elif token[0] == "OR" and wanted and following and not is_shouted:
            is_alternative = True
        elif is_alternative and terms:
            wanted[-1] += tuple(_as_one(terms))
            is_alternative = False
            kept.append(token)
        else:
            wanted += [(term,) for term in (_as_one(terms) if following and following[0] == "OR" else terms)]
            kept.append(token)
        phrases += [term.words for term in terms if token["quoted"] and not token["minus"]]
    plain = text if len(kept) == len(tokens) else " ".join(token[0] for token in kept)
    unquoted = " ".join(token[0] for token in kept if token["bare"])
    pairs = (pair for run in _BREAK.split(plain) for pair in pairwise(words_of(run)))
    subject_matter = _FRAMING.sub(" ", plain) if _ASKS.search(unquoted) and not phrases else plain
    return Query(
        plain,
        tuple(words_of(subject_matter) or words_of(plain)),
        tuple(dict.fromkeys(phrases)),
        bool(phrases) and not words_of(unquoted),
        frozenset(pair for pair in pairs if all(map(is_unspaced, pair))),
        _named_pages(unquoted),
        tuple(dict.fromkeys(wanted)),
        tuple(excluded),
    )


def _terms(token: re.Match[str]) -> Iterator[Term]:
    if token["quoted"]:
        if words := tuple(words_of(token["quoted"])):
            yield Term(words, "phrase")
        return
    for piece in _BREAK.split(token["bare"]):
        found = words_of(piece)
        is_prefix = piece.rstrip("?!.)").endswith("*") and bool(found) and len(found[-1]) >= LEAST_PREFIX
        for unspaced, run in groupby(found[:-1] if is_prefix else found, key=is_unspaced):
            words = tuple(run)
            yield from [Term(words, "phrase")] if unspaced else (Term((word,), "word") for word in words)
        if is_prefix:
            yield Term((found[-1],), "prefix")


def _as_one(terms: list[Term]) -> list[Term]:
    """An operator takes "fog-bell" whole."""
    return terms if len(terms) < 2 else [Term(tuple(word for term in terms for word in term.words), "phrase")]


def _named_pages(text: str) -> tuple[int, ...]:
    pages = [_ORDINALS.get(word) or int(word) for word in _ORDINAL_PAGE.findall(text.lower())]
    pages += [1] * bool(_COVER.search(text))
    for first, link, last in _NUMBERED_PAGES.findall(text):
        if link.lower() == "and":
            pages += [int(first), int(last)]
        else:
            pages += range(int(first), max(int(first), int(last or 0)) + 1)[:MOST_NAMED_PAGES]
    return tuple(dict.fromkeys(filter(None, pages)))[:MOST_NAMED_PAGES]
