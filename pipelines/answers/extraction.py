"""An answer in the page's own words: the span or the cell that answers, and then the quotations that show it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pipelines.answers.candidates import Candidate, share_answered
from pipelines.answers.cells import is_of_other_period
from pipelines.answers.quotes import MOST_QUOTES, Quote, quotes_in
from pipelines.answers.reader import Span
from pipelines.search.index.terms import telling_stems

ANSWER_CHARACTERS = 400  # Longer quotations stand whole in the citations.
LEAST_CHARACTERS = 60
READ_CHARACTERS = 520  # Of context. The reader's cost is in proportion.
RUNNER_UP_SHARE = 0.8  # Further quotes are shown if they are nearly as good as the best.
LEAST_MARGIN, SECOND_MARGIN = 0.0, 2.0  # In log odds.

_SUM = re.compile(r"[$€£¥]\s*\d")
_YES_OR_NO = re.compile(r"\W*(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)\b", re.I)

Read = Callable[[str, str, str | None], Span | None]  # Takes a question, a text and the text's language.


class Extract(NamedTuple):
    lead: str | None
    showing: list[Quote]  # The best quotation: a row after its header, or the sentences up to the lead.
    further: list[Quote]
    margin: float | None  # The reader's.

    @property
    def quotes(self) -> list[Quote]:
        return list(dict.fromkeys([*self.showing, *self.further]))

    def first(self) -> "Extract":
        return self._replace(further=[])

    def text(self, room: int = ANSWER_CHARACTERS) -> str:
        """As much as there is room for, the best first. A row matters more than its header."""
        lines = [self.lead] if self.lead else []
        room -= len(self.lead or "") + 1
        shown: dict[Quote, str] = {}
        for quote in dict.fromkeys([*reversed(self.showing), *self.further]):
            if len(quote.text) < room and quote.text not in shown.values():
                shown[quote] = quote.text
            elif not shown and room > LEAST_CHARACTERS:
                shown[quote] = _shortened(quote.text, self.lead or "", room - 1)
            room -= len(shown[quote]) + 1 if quote in shown else 0
        return "\n".join([*lines, *(shown[quote] for quote in self.quotes if quote in shown)])


def extract(question: str, candidates: Sequence[Candidate], read: Read, names: Sequence[str]) -> Extract:
    """`candidates` are best first. The next is tried where the reader finds nothing around the best."""
    good = [one for one in candidates if one.score >= RUNNER_UP_SHARE * candidates[0].score] or [candidates[0]]
    if len(twins := _twins(good)) > 1:
        lead = "; ".join(f"{one.cell.value} ({_title(one)})" for one in twins if one.cell)
        quotes = [[*one.header, one.quote] for one in twins]
        return Extract(lead, quotes[0], [quote for more in quotes[1:] for quote in more], None)
    found = _extract_from(question, good[0], read, names)
    others = [one for one in good if one.quote not in found.showing]
    if found.margin is not None and found.margin < LEAST_MARGIN and others:
        second = _extract_from(question, others[0], read, names)
        if second.lead and (second.margin is None or second.margin >= SECOND_MARGIN):
            found, others = second, [one for one in good if one.quote not in second.showing]
    # Another page's word on it says more than another sentence of the same page.
    firsts = {_page(one.quote): one for one in reversed(others) if _page(one.quote) != _page(found.showing[-1])}
    further = sorted(others, key=lambda one: one is not firsts.get(_page(one.quote)))[: MOST_QUOTES - 1]
    return found._replace(further=[quote for one in further for quote in (*one.header, one.quote)])


def _twins(good: Sequence[Candidate]) -> list[Candidate]:
    """Cells that only their sections tell apart, as in a table for each branch. To give one would be a guess."""
    if not (cell := good[0].cell) or cell.fit < 0:
        return []
    doc_id = good[0].quote.passage.doc_id
    like = [one for one in good if one.cell and one.cell[1:] == cell[1:] and one.quote.passage.doc_id == doc_id]
    kind = telling_stems(_title(good[0]), None)  # Such as the "parish" of "Parish of Ayr" and "Parish of Troon".
    like = [one for one in like if kind & telling_stems(_title(one), None)]
    by_value = {one.cell.value: one for one in reversed(like) if one.cell}
    twins = sorted(by_value.values(), key=lambda one: _page(one.quote))[:MOST_QUOTES]
    return twins if len({_title(one) for one in twins}) == len(twins) else []


def _title(candidate: Candidate) -> str:
    return candidate.quote.passage.chunk.section.rpartition("\n")[2]


def _extract_from(question: str, candidate: Candidate, read: Read, names: Sequence[str]) -> Extract:
    best = candidate.quote
    if best.is_row:
        lead = str(candidate.cell) if candidate.cell and candidate.cell.fit >= 0 else None
        return Extract(lead, [*candidate.header, best], [], None)
    around = _neighbours(best)
    context = " ".join(quote.text for quote in around)
    span = read(question, context, best.passage.chunk.language)
    if span is None or _YES_OR_NO.match(question):
        return Extract(None, [best], [], None)
    # The answer may stand in the next sentence, as where that corrects the best one.
    starts = {quote: context.find(quote.text) for quote in around}
    holding = [one for one, at in starts.items() if at < span.end and at + len(one.text) > span.start]
    shown = [one for one in around if one == best or one in holding]
    lead = context[span.start : span.end].strip(" ,;:") if span.margin >= LEAST_MARGIN else None
    said, own = " ".join(quote.text for quote in holding), telling_stems(" ".join(names), None)
    share = share_answered(said, question, own, best.passage.chunk.language)
    is_loose = not share or (share <= 1 / 2 and span.margin < SECOND_MARGIN)
    if lead and _SUM.search(lead) and (is_loose or is_of_other_period(said, question)):
        lead = None  # The reader takes any sum of money for the one that is asked about.
    return Extract(lead, shown if lead else [best], [], span.margin)


def _page(quote: Quote) -> tuple[str, int]:
    return quote.passage.doc_id, quote.passage.chunk.page


def _neighbours(quote: Quote) -> list[Quote]:
    """With the sentences after and before it, as far as there is room."""
    sentences = quotes_in(quote.passage)
    at = sentences.index(quote)
    taken, room = {at}, READ_CHARACTERS - len(quote.text)
    for place in (at + 1, at - 1, at + 2):
        is_adjacent = 0 <= place < len(sentences) and not taken.isdisjoint((place - 1, place + 1))
        if is_adjacent and not sentences[place].is_row and len(sentences[place].text) < room:
            taken.add(place)
            room -= len(sentences[place].text)
    return [sentences[place] for place in sorted(taken)]


def _shortened(text: str, around: str, room: int) -> str:
    start = min(max(0, text.find(around) - room // 2), len(text) - room + 2)
    words = text[start : start + room - 4].split(" ")
    whole = " ".join(words[bool(start) : -1] or words)
    return f"{'… ' * bool(start)}{whole} …"
