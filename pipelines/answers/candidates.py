"""Ranks the sentences and table rows of the best passages by how well each answers a question."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from pipelines.answers.cells import Cell, Table, is_of_other_period, spelt_out
from pipelines.answers.quotes import Quote, overlaps, quotes_in
from pipelines.search.index.terms import telling_stems, words_of
from pipelines.search.ranking import Ranked, scaled
from pipelines.search.reranker import Text

JUDGED = 10  # Candidates that the reranker reads.
PASSAGE_WEIGHT = 2.0
LABEL_WEIGHT = 0.6  # Of a row whose label is what the question asks for, in a column that suits it.
WRONG_CELL = 0.6
LEAST_ANSWERED = 0.4
PERIODS = ("fiscal", "year", "quarter", "first", "second", "third", "fourth", "total")

# For each text, the log odds that it answers the question. None if there is no reranker.
Judge = Callable[[str, Sequence[Text]], list[float] | None]


class Candidate(NamedTuple):
    quote: Quote
    found: Ranked
    header: tuple[Quote, ...] = ()  # Of a row, which means little without it.
    cell: Cell | None = None
    score: float = 0.0
    logit: float | None = None

    @property
    def in_context(self) -> str:
        """A row is put as a sentence, which is what rerankers have learnt from."""
        section = self.quote.passage.chunk.section
        if cell := self.cell:
            return f"{section}\n{cell.row} for {cell.column} was {cell.value}."
        return "\n".join(filter(None, (section, *(row.text for row in self.header), self.quote.text)))


def ranked_candidates(question: str, ranked: Sequence[Ranked], judge: Judge, names: Sequence[str]) -> list[Candidate]:
    """Best first. `names` are the question's words that only name the documents."""
    own = telling_stems(" ".join(names), None)
    rest = " ".join(word for word in words_of(spelt_out(question)) if word not in names)
    every = [_candidate(quote, one, question, own) for one in ranked for quote in quotes_in(one.passage)]
    # A title names the subject, and seldom holds the answer.
    found = [one for one in dict.fromkeys(every) if not _is_title(one)] or every
    texts = [Quote(one.quote.passage, one.in_context) for one in found]
    by_words = scaled(dict(enumerate(overlaps(rest, texts))), 0.0)
    found = [
        one._replace(score=PASSAGE_WEIGHT * one.found.score + by_words[number] + _suitability(one, question, own))
        for number, one in enumerate(found)
    ]
    best = sorted(found, key=lambda one: -one.score)[:JUDGED]
    # All are of the document that the question names, so none may gain by repeating the name.
    if logits := judge(
        question, [(f"{' '.join(names)} {one.in_context}".lstrip(), one.quote.passage.chunk.language) for one in best]
    ):
        votes = scaled(dict(enumerate(logits)))
        best = [one._replace(score=one.score + votes[n], logit=logits[n]) for n, one in enumerate(best)]
    return sorted(best, key=lambda one: -one.score)


def _candidate(quote: Quote, found: Ranked, question: str, own: Collection[str]) -> Candidate:
    if not quote.is_row:
        return Candidate(quote, found)
    table, language = Table(quote.passage.chunk, quote.text), quote.passage.chunk.language
    # A row that bears only the firm's own name is one of its parts, and the question is about the whole.
    if (label := telling_stems(quote.text.partition("\t")[0], language)) and label <= set(own):
        quote = Quote(quote.passage, table.total(quote.text) or quote.text)
    header = tuple(Quote(quote.passage, row.strip()) for row in table.header)
    cell, section = table.cell(quote.text, question, own), quote.passage.chunk.section
    if cell and share_answered(f"{cell.row} {cell.column} {section}", question, own, language) < LEAST_ANSWERED:
        cell = cell._replace(fit=-1)
    return Candidate(quote, found, header, cell)


def share_answered(text: str, question: str, own: Collection[str], language: str | None) -> float:
    """Of what the question asks, but for whose and when, the share that a text has."""
    asked = {stem for stem in telling_stems(spelt_out(question), language) if stem.isalpha()} - {*own, *PERIODS}
    return len(asked & telling_stems(text, language)) / len(asked) if asked else 1.0


def _is_title(candidate: Candidate) -> bool:
    quote = candidate.quote
    return quote.text in quote.passage.chunk.section.split("\n") or quote in candidate.header or quote.text.isdecimal()


def _suitability(candidate: Candidate, question: str, own: Collection[str]) -> float:
    language = candidate.quote.passage.chunk.language
    if not (cell := candidate.cell):
        # A heading that has the question's words lends them to every sentence below it.
        is_silent = not share_answered(candidate.quote.text, question, own, language)
        return -WRONG_CELL * (is_silent or is_of_other_period(candidate.in_context, question))
    if cell.fit < 0:
        return -WRONG_CELL
    asked, label = (
        telling_stems(spelt_out(question), language) - set(own),
        telling_stems(cell.row, language) - {"total"},
    )
    answered = asked & (label | telling_stems(cell.column, language))
    return LABEL_WEIGHT * (label <= asked) * len(answered) / max(1, len(asked))
