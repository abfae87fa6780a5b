"""Hits and answers in words, for people."""

from collections.abc import Iterable

from rich.console import Console

from jobs.cli.output.terminal import counted, printable
from pipelines.search.results import Answer, AnswerEvent, Citation, Draft, Hit, Hits
from pipelines.store.coverage import Coverage


def print_hits(console: Console, result: Hits) -> None:
    for hit in result.hits:
        _print_hit(console, hit, "" if result.total else f" (score {hit.score:.2f})")
    if result.total:
        more = f"; for the next ones, add --after {result.next}" if result.next else ""
        console.print(f"Showing {len(result.hits):,} of {result.total:,}{more}.")
    found = result.hits or result.total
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
    if result.answer is None:
        console.print(f"Not found in {extent(result.coverage)}.{' The nearest passages:' if result.nearest else ''}")
        for hit in result.nearest:
            _print_hit(console, hit)
        return
    if result.kind == "written" and not drafted:
        console.print(_lines(result.answer), style="bold")
    if result.note:
        console.print(printable(result.note), style="italic")
    for citation, following in zip(result.citations, [*result.citations[1:], None], strict=True):
        console.print(f"“{_cells(citation.quote)}”", style=None if result.kind == "written" else "bold")
        if not following or (following.doc_id, following.page) != (citation.doc_id, citation.page):
            console.print(f"  {_place(citation)}")
            for doubt in citation.doubts:
                console.print(f"    {printable(doubt)}", style="italic")
    console.print(f"Searched {extent(result.coverage)}.", style="dim")


def extent(coverage: Coverage) -> str:
    pages = f"{coverage.pages_searched:,} of {counted(coverage.pages_total, 'page')}"
    notes = [
        f"{number:,} {words}"
        for number, words in (
            (coverage.pages_provisional, "provisional"),
            (coverage.pages_failed, "failed"),
            (coverage.documents_unopened - coverage.documents_failed, "of the files not opened yet"),
            (coverage.documents_failed, "of the files would not open"),
        )
        if number
    ]
    unread = coverage.pages_searched + coverage.pages_failed < coverage.pages_total
    return (f"the {pages} read so far" if unread else pages) + (f" ({', '.join(notes)})" if notes else "")


def _print_hit(console: Console, hit: Hit, detail: str = "") -> None:
    console.print(_place(hit) + detail, style="bold")
    console.print("".join(f"  {_cells(line)}\n" for line in hit.text.split("\n")))


def _place(found: Hit | Citation) -> str:
    return f"{printable(found.document)}, page {found.page}" + ", read with low confidence" * found.low_confidence


def _cells(text: str) -> str:
    return printable(text.replace("\t", " | "))


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
