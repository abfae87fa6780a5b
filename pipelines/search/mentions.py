"""Each place on a page at which a query's words stand. It matches as `Matcher.every` does in the index."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipelines.layout.marks import live_text
from pipelines.model.page import Block
from pipelines.search.index.slips import is_misreading
from pipelines.search.index.terms import DEFAULT_LANGUAGE, plain, stem, words_of
from pipelines.search.locate import BlockWords
from pipelines.search.query import Term
from pipelines.search.results import Mention

_PIECE = re.compile(r"\S+")


class _Word(NamedTuple):
    text: str
    start: int
    end: int


class Seeker:
    """For one page."""

    def __init__(self, terms: Sequence[Term], languages: Sequence[str], language: str | None, slips: bool) -> None:
        """`languages` are those in which the terms were stemmed, and `language` is the page's."""
        self._terms, self._language, self._slips = terms, language or DEFAULT_LANGUAGE, slips
        self._stems = {term: {stem(term.words[0], one) for one in languages} for term in terms}

    def in_blocks(self, blocks: Sequence[Block]) -> tuple[str, list[Mention]]:
        """The text of the blocks that have any, and the mentions in that."""
        shown, mentions = "", []
        for block in blocks:
            text = live_text(block.text)
            if spans := self._spans(text):
                shown += "\n" * bool(shown)
                words, at = BlockWords(block), len(shown)
                mentions += [
                    Mention(text[start:end], at + start, exact, words.line_boxes(text[start:end], text[:start]))
                    for start, end, exact in spans
                ]
                shown += text
        return shown, mentions

    def in_text(self, text: str) -> list[Mention]:
        return [Mention(text[start:end], start, exact) for start, end, exact in self._spans(text)]

    def _spans(self, text: str) -> list[tuple[int, int, bool]]:
        """Where two overlap, the first and longer counts."""
        words = list(_words_in(text))
        found = [span for term in self._terms for span in self._matches(term, words)]
        found += [span for word in _compounds(text) for term in self._terms for span in self._matches(term, [word])]
        spans: list[tuple[int, int, bool]] = []
        for start, end, exact in sorted(found, key=lambda span: (span[0], -span[1], not span[2])):
            if not spans or start >= spans[-1][1]:
                spans.append((start, end, exact))
        return spans

    def _matches(self, term: Term, words: Sequence[_Word]) -> Iterator[tuple[int, int, bool]]:
        wanted, bare = [plain(word) for word in term.words], [plain(word.text) for word in words]
        for at, word in enumerate(words):
            if bare[at : at + len(wanted)] == wanted:
                yield word.start, words[at + len(wanted) - 1].end, True
            elif term.kind == "prefix" and bare[at].startswith(wanted[0]):
                yield word.start, word.end, True
            elif term.kind == "word":
                is_form = stem(word.text, self._language) in self._stems[term]
                if is_form or (self._slips and is_misreading(bare[at], wanted[0])):
                    yield word.start, word.end, is_form


def _words_in(text: str) -> Iterator[_Word]:
    """A word whose spelling was normalised cannot be found in its piece of text, and has the whole piece."""
    for piece in _PIECE.finditer(text):
        lower, at = piece[0].lower(), 0
        for word in words_of(piece[0]):
            if len(lower) == len(piece[0]) and (start := lower.find(word, at)) >= 0:
                at = start + len(word)
                yield _Word(word, piece.start() + start, piece.start() + at)
            else:
                yield _Word(word, *piece.span())


def _compounds(text: str) -> Iterator[_Word]:
    """Such as "break-water", which is also indexed as one word."""
    for found in re.finditer(r"(?<![\w-])[^\W\d_]+-[^\W\d_]+(?![\w-])", text):
        for word in words_of(found[0].replace("-", ""))[:1]:
            yield _Word(word, *found.span())
