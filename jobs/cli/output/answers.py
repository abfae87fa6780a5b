"""Hits and answers in words, for people."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from jobs.cli.output.terminal import counted, printable
from pipelines.answers.wording import extent, place
from pipelines.search.results import Answer, AnswerEvent, Draft, Hit, Hits, Mention

CONTEXT = 50  # Characters on either side of a mention.


def print_hits(console: Console, result: Hits) -> None:
    for record in result.records:
        fields = "; ".join(f"{name}: {value}" for name, value in record.fields.items()) or record.title
        console.print(printable(f"{record.document} matches by its name or catalogue record"), style="bold")
        console.print(f"  {printable(fields)}\n" if fields else "")
    for hit in result.hits:
        _print_hit(console, hit, "" if result.total else f" (score {hit.score:.2f})")
    if result.total:
        more = f"; for the next ones, add --after {result.next}" if result.next else ""
        console.print(f"Showing {len(result.hits):,} of {result.total:,}{more}.")
        if result.mentions is not None:
            inexact = sum(not mention.exact for hit in result.hits for mention in hit.mentions)
            slips = f" Of those shown, {inexact:,} may be slips of OCR." if inexact else ""
            console.print(f"{counted(result.mentions, 'mention')} in all.{slips}")
    found = result.hits or result.total or result.records
    console.print(f"{'Searched' if found else 'Not found in'} {extent(result.coverage)}.", style="dim")


def print_answers(console: Console, events: Iterable[AnswerEvent]) -> None:
    """A terminal shows drafts as they come. A file gets only what has been checked."""
    draft, shown = "", None
    for event in events:
        if isinstance(event, Draft) and console.is_terminal:
            draft += event.text
            console.print(_lines(event.text), end="")
        elif isinstance(event, Answer):
            if draft:
                console.print()
            if shown and (shown.answer, shown.citations) == (event.answer, event.citations):
                console.print(f"The same after searching {extent(event.coverage)}.", style="dim")
            else:
                if shown:
                    console.print()
                print_answer(console, event, drafted=bool(draft) and draft == event.answer)
            draft, shown = "", event


def print_answer(console: Console, result: Answer, drafted: bool = False) -> None:
    if result.question:
        console.print(f"Taken as: {printable(result.question)}", style="dim")
    if result.answer is None:
        why = f" {printable(result.note)}" if result.note else ""
        console.print(f"Not found in {extent(result.coverage)}.{why}{' The nearest passages:' * bool(result.nearest)}")
        for hit in result.nearest:
            _print_hit(console, hit)
        return
    if result.kind == "written" and not drafted:
        console.print(_lines(result.answer), style="bold")
    elif result.lead:
        console.print(_lines(result.lead), style="bold")
    if result.note:
        console.print(printable(result.note), style="italic")
    for citation, following in zip(result.citations, [*result.citations[1:], None], strict=True):
        console.print(f"“{_cells(citation.quote)}”", style=None if result.kind == "written" or result.lead else "bold")
        if not following or (following.doc_id, following.page) != (citation.doc_id, citation.page):
            console.print(f"  {printable(place(citation))}")
            for doubt in citation.doubts:
                console.print(f"    {printable(doubt)}", style="italic")
    console.print(f"Searched {extent(result.coverage)}.", style="dim")


def _print_hit(console: Console, hit: Hit, detail: str = "") -> None:
    console.print(printable(place(hit)) + detail, style="bold")
    if not hit.mentions:
        console.print("".join(f"  {_cells(line)}\n" for line in hit.text.split("\n")))
        return
    for mention in hit.mentions:
        console.print(_in_context(hit.text, mention))
    console.print()


def _in_context(text: str, mention: Mention) -> Text:
    """A line for each mention, as a concordance has it. Brackets mark it also where there is no colour."""
    before = text[: mention.start].rpartition("\n")[2]
    after = text[mention.start + len(mention.text) :].partition("\n")[0]
    before = before if len(before) <= CONTEXT else "… " + before[-CONTEXT:].partition(" ")[2]
    after = after if len(after) <= CONTEXT else after[:CONTEXT].rpartition(" ")[0] + " …"
    marked = (f"[{_cells(mention.text)}]", "bold reverse")
    return Text.assemble(
        f"  {_cells(before)}", marked, _cells(after), ("" if mention.exact else "  (inexact)", "italic")
    )


def _cells(text: str) -> str:
    return printable(text.replace("\t", " | "))


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
