"""Decides between a written answer, a quoted one and none."""

from collections.abc import Callable, Generator, Sequence
from typing import Literal, NamedTuple

from cluster.errors import last_line
from pipelines.answers.candidates import Judge, ranked_candidates
from pipelines.answers.citations import checked_quotes, unshown_figures
from pipelines.answers.evidence import (
    LEAST_CHANCE,
    Lacking,
    about_owner,
    chance_of,
    is_evidence,
    is_of_other_year,
    missing_name,
    signs_of,
)
from pipelines.answers.extraction import ANSWER_CHARACTERS, Extract, extract
from pipelines.answers.prompt import material, messages_for, parse_reply, showable
from pipelines.answers.quotes import Quote
from pipelines.answers.reader import Span, read_span
from pipelines.answers.writer import AnswerWriter, Messages, WriterError
from pipelines.search.reranker import is_english
from pipelines.search.results import Draft
from pipelines.search.retrieval import Strand, interleaved

LONGEST_REPLY = 10_000  # Characters, for a server that ignores max_tokens.
QUOTED_PASSAGES = 10


class AnswerDecision(NamedTuple):
    text: str | None = None
    quotes: Sequence[Quote] = ()
    kind: Literal["written", "quoted"] | None = None
    note: str | None = None
    lead: str | None = None


class Documents(NamedTuple):
    """What answering needs to know about a document, from its id."""

    name_of: Callable[[str], str]
    lacking: Lacking


class Answerer:
    def __init__(self, judge: Judge, reader: str | None, writer: AnswerWriter | None) -> None:
        """`reader` names an extractive model."""
        self._judge, self._reader, self._writer = judge, reader, writer

    def answer(
        self, question: str, strands: Sequence[Strand], documents: Documents
    ) -> Generator[Draft, None, AnswerDecision]:
        if not any(is_evidence(strand.question, strand.ranked) for strand in strands):
            return AnswerDecision()
        if len(strands) == 1:
            strand, owner = about_owner(strands[0], documents.lacking)
            if name := missing_name(strand, documents.lacking) if strand.ranked else owner:
                return AnswerDecision(note=f"The nearest passages are not about {name.text}.")
            strands = [strand]
        if self._writer is None:
            return self._quoted(strands, documents)
        passages = material([one.passage for one in interleaved(strands)])
        try:
            reply = parse_reply((yield from _drafts(self._writer, messages_for(question, passages, documents.name_of))))
        except Exception as error:  # A writer may be a remote replica, or the caller's own code.
            cause = last_line(error) or type(error).__name__
            return self._quoted(strands, documents, f"Quoted, because the writer failed: {cause}")
        if reply.text is None:
            return AnswerDecision(note="The writer found no answer in the nearest passages.")
        if not (reply.text and (quotes := checked_quotes(question, reply, passages))):
            return self._quoted(strands, documents, "Quoted, because the pages did not bear out the written answer.")
        figures = ", ".join(unshown_figures(question, reply.text, quotes))
        note = f"Not in the cited passages, so computed or invented: {figures}." if figures else None
        return AnswerDecision(reply.text, quotes, "written", note)

    def warm(self) -> None:
        self._read("What is this?", "This is a test.", None)

    def _quoted(self, strands: Sequence[Strand], documents: Documents, note: str | None = None) -> AnswerDecision:
        extracts = {strand.subject: self._extract(strand, documents) for strand in strands}
        found = {subject: one for subject, one in extracts.items() if one}
        if not found:
            return AnswerDecision()
        if len(strands) == 1 and strands[0].subject is None:
            (one,) = found.values()
            return AnswerDecision(one.text(), one.quotes, "quoted", note, one.lead)
        firsts = {subject: one.first() for subject, one in found.items()}
        room = ANSWER_CHARACTERS // 2
        text = "\n".join(f"{subject}: {one.lead or one.text(room)}" for subject, one in firsts.items())
        if unanswered := [subject for subject in extracts if subject and subject not in found]:
            note = f"{note or ''} Nothing was found for {' or '.join(unanswered)}.".lstrip()
        return AnswerDecision(text, [quote for one in firsts.values() for quote in one.quotes], "quoted", note, text)

    def _extract(self, strand: Strand, documents: Documents) -> Extract | None:
        question, ranked = strand.question, strand.ranked[:QUOTED_PASSAGES]
        if not is_evidence(question, ranked):
            return None
        candidates = ranked_candidates(question, ranked, self._judge, strand.own)
        if is_of_other_year(question, candidates, documents.lacking):
            return None
        found = extract(question, candidates, self._read, strand.own)
        signs = signs_of(question, candidates[0], found.margin, documents.lacking)
        return found if chance_of(signs) >= LEAST_CHANCE else None

    def _read(self, question: str, text: str, language: str | None) -> Span | None:
        is_readable = language in (None, "en") and is_english(question)
        return read_span(self._reader, question, text) if self._reader and is_readable else None


def _drafts(writer: AnswerWriter, messages: Messages) -> Generator[Draft, None, str]:
    reply, shown = "", 0
    for piece in writer.stream(messages):
        reply += piece
        if len(reply) > LONGEST_REPLY:
            raise WriterError(f"its reply passed {LONGEST_REPLY:,} characters")
        if fresh := showable(reply)[shown:]:
            shown += len(fresh)
            yield Draft(fresh)
    return reply
