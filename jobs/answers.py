"""Hits and answers in words, for people."""

from rich.console import Console

from jobs.terminal import counted, printable
from pipelines.search.results import Answer, Hits
from pipelines.store.coverage import Coverage


def print_hits(console: Console, result: Hits) -> None:
    for hit in result.hits:
        console.print(f"{printable(hit.document)}, page {hit.page} (score {hit.score:.2f})", style="bold")
        console.print(f"  {printable(hit.text)}\n")
    console.print(f"{'Searched' if result.hits else 'Not found in'} {extent(result.coverage)}.", style="dim")


def print_answer(console: Console, result: Answer) -> None:
    if result.answer is None:
        console.print(f"Not found in {extent(result.coverage)}.")
        return
    for citation in result.citations:
        console.print(f"“{printable(citation.quote)}”", style="bold")
        console.print(f"  {printable(citation.document)}, page {citation.page}")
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
