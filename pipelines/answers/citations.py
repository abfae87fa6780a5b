"""Checks what a writer says against the passages. A citation is always cut from the page, never from the reply."""

from collections.abc import Sequence

from rapidfuzz import fuzz

from pipelines.answers.prompt import WriterReply
from pipelines.answers.quotes import MOST_QUOTES, Quote, overlaps, quotes_in
from pipelines.search.chunks import searchable_text
from pipelines.search.index.passages import Passage
from pipelines.search.index.terms import plain, telling_stems, words_of
from pipelines.search.locate import folded

LEAST_LIKENESS = 92  # Of 100. Writers mend hyphens and slips of OCR as they copy.
LEAST_LETTERS = 4
# A reply with no sound source may still stand, if the page has this share of the words that it adds to the question.
LEAST_SUPPORT = 0.8
# Words about the sources, as in "the passage says that", which claim nothing.
_FRAMING = "passage text document page archive answer question say said state mention according based"


def checked_quotes(question: str, reply: WriterReply, passages: Sequence[Passage]) -> list[Quote]:
    """Empty if nothing bears the reply out."""
    quotes = []
    for number, words in reply.sources:
        # Writers miscount more often than they misquote, so the other passages are tried too.
        in_turn = sorted(enumerate(passages, 1), key=lambda numbered: numbered[0] != number)
        quotes += [quote for _, passage in in_turn if (quote := _copied(words, passage))][:1]
    return list(dict.fromkeys(quotes)) or _supporting(question, reply.text or "", passages)


def unshown_figures(question: str, answer: str, quotes: Sequence[Quote]) -> list[str]:
    """Numbers in the answer that are in neither the question nor a cited passage: computed, or invented."""
    known = _figures(" ".join([question, *(searchable_text(quote.passage.chunk) for quote in quotes)]))
    return [figure for figure in _figures(answer) if figure not in known]


def _copied(words: str, passage: Passage) -> Quote | None:
    text, wanted = passage.chunk.text, folded(words)
    letters = [(letter, position) for position, character in enumerate(text) for letter in folded(character)]
    if not LEAST_LETTERS <= len(wanted) <= len(letters):
        return None
    match = fuzz.partial_ratio_alignment(wanted, "".join(letter for letter, _ in letters), score_cutoff=LEAST_LIKENESS)
    if match is None:
        return None
    start, end = letters[match.dest_start][1], letters[match.dest_end - 1][1] + 1
    # Whole sentences and rows, so that a quote cannot drop a "not" or half of a number.
    spans = [(at := text.find(one.text), at + len(one.text)) for one in quotes_in(passage)]
    touched = [(first, last) for first, last in spans if first < end and last > start] or [(start, end)]
    quote = text[min(first for first, _ in touched) : max(last for _, last in touched)]
    return Quote(passage, quote) if _figures(words).keys() <= _figures(quote).keys() else None


def _supporting(question: str, answer: str, passages: Sequence[Passage]) -> list[Quote]:
    """For a writer that names no sources: the few sentences that hold what it says."""
    if not passages:
        return []
    language = passages[0].chunk.language
    claimed = telling_stems(answer, language) - telling_stems(f"{question} {_FRAMING}", language)
    candidates = [quote for passage in passages for quote in quotes_in(passage)]
    relevance = dict(zip(candidates, overlaps(f"{question} {answer}", candidates), strict=True))
    stems = {quote: telling_stems(quote.text, language) for quote in candidates}
    quotes: list[Quote] = []
    missing = set(claimed)
    while len(quotes) < MOST_QUOTES:
        best = max(candidates, key=lambda quote: (len(stems[quote] & missing), relevance[quote]))
        if not stems[best] & missing:
            break
        quotes.append(best)
        missing -= stems[best]
    borne_out = len(missing) <= (1 - LEAST_SUPPORT) * len(claimed) and not unshown_figures(question, answer, quotes)
    return quotes if borne_out else []


def _figures(text: str) -> dict[str, None]:
    return dict.fromkeys(plain(word) for word in words_of(text) if word[0].isdecimal())
