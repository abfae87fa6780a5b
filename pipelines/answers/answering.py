"""Decides between a written answer, a quoted one and none."""

from collections.abc import Callable, Generator, Sequence
from typing import Literal, NamedTuple

from cluster.errors import last_line
from pipelines.answers.citations import checked_quotes, unshown_figures
from pipelines.answers.evidence import is_evidence
from pipelines.answers.prompt import material, messages_for, parse_reply, showable
from pipelines.answers.quotes import Judge, Quote, best_quotes
from pipelines.answers.writer import AnswerWriter, Messages, WriterError
from pipelines.search.ranking import Ranked
from pipelines.search.results import Draft

LONGEST_REPLY = 10_000  # Characters, for a server that ignores max_tokens.
QUOTED_PASSAGES = 10


class AnswerDecision(NamedTuple):
    text: str | None = None
    quotes: Sequence[Quote] = ()
    kind: Literal["written", "quoted"] | None = None
    note: str | None = None


class Answerer:
    def __init__(self, judge: Judge, writer: AnswerWriter | None) -> None:
        self._judge, self._writer = judge, writer

    def answer(
        self, question: str, ranked: Sequence[Ranked], title_of: Callable[[str], str]
    ) -> Generator[Draft, None, AnswerDecision]:
        if not is_evidence(question, ranked):
            return AnswerDecision()
        if self._writer is None:
            return self._quoted(question, ranked)
        passages = material([one.passage for one in ranked])
        try:
            reply = parse_reply((yield from _drafts(self._writer, messages_for(question, passages, title_of))))
        except Exception as error:  # A writer may be a remote replica, or the caller's own code.
            cause = last_line(error) or type(error).__name__
            return self._quoted(question, ranked, f"Quoted, because the writer failed: {cause}")
        if reply.text is None:
            return AnswerDecision(note="The writer found no answer in the nearest passages.")
        if not (reply.text and (quotes := checked_quotes(question, reply, passages))):
            return self._quoted(question, ranked, "Quoted, because the pages did not bear out the written answer.")
        figures = ", ".join(unshown_figures(question, reply.text, quotes))
        note = f"Not in the cited passages, so computed or invented: {figures}." if figures else None
        return AnswerDecision(reply.text, quotes, "written", note)

    def _quoted(self, question: str, ranked: Sequence[Ranked], note: str | None = None) -> AnswerDecision:
        quotes = best_quotes(question, ranked[:QUOTED_PASSAGES], self._judge)
        return AnswerDecision("\n".join(dict.fromkeys(quote.text for quote in quotes)), quotes, "quoted", note)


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
