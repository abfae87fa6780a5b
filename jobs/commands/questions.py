"""Commands that ask a corpus something. They work during a job and after it, and never start Ray."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from typer import Argument, Option

from cluster.errors import UsageError
from jobs.commands import options
from jobs.commands.options import print_json, terminal

if TYPE_CHECKING:
    from rich.console import Console

    from pipelines.search.results import Answer, Hits

Result = TypeVar("Result", "Hits", "Answer")

Question = Annotated[str | None, Argument(metavar="QUESTION")]
Doc = Annotated[str | None, Option(metavar="NAME_OR_ID", help="Only this document.")]
Top = Annotated[int, Option(metavar="N", help="How many passages to take.")]
Batch = Annotated[Path | None, Option(metavar="FILE", help='Questions as JSON lines: {"question": ..., "doc": ...}.')]


def status(corpus: options.CorpusFolder, as_json: options.Json = False) -> None:
    """Show how much of a corpus is read, and what failed."""
    from jobs.summary import print_status
    from pipelines.search.corpus import Corpus

    result = Corpus(corpus).status()
    print_json(result) if as_json else print_status(terminal().out, result)


def search(
    corpus: options.CorpusFolder,
    question: Question = None,
    doc: Doc = None,
    top: Top = 10,
    batch: Batch = None,
    as_json: options.Json = False,
) -> None:
    """List the passages that best match a query."""
    from jobs.answers import print_hits
    from pipelines.search.corpus import Corpus

    _answer(Corpus(corpus).search, None if as_json else print_hits, question, doc, top, batch)


def ask(
    corpus: options.CorpusFolder,
    question: Question = None,
    doc: Doc = None,
    top: Top = 5,
    batch: Batch = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question, with citations and coverage."""
    from jobs.answers import print_answer
    from pipelines.search.corpus import Corpus

    _answer(Corpus(corpus).ask, None if as_json else print_answer, question, doc, top, batch)


def reindex(corpus: options.CorpusFolder, config: options.Config = None) -> None:
    """Embed a corpus again, with the embedder that the settings name. No page is read again."""
    from jobs.reindex import reindex
    from pipelines.store.storage import Storage

    embedder = options.settings_from(config).search.embedder
    done = reindex(Storage(corpus), embedder, False, lambda done, due: terminal().err.print(f"{done:,} of {due:,}"))
    terminal().out.print(f"Embedded {done:,} pages with {embedder.model}.")


def _answer(
    method: Callable[[str, str | None, int], Result],
    in_words: Callable[["Console", Result], None] | None,
    question: str | None,
    doc: str | None,
    top: int,
    batch: Path | None,
) -> None:
    from jobs.batch import read_batch

    def show(result: Result) -> None:
        in_words(terminal().out, result) if in_words else print_json(result)

    if (question is None) == (batch is None):
        raise UsageError("give either a question or --batch FILE")
    if batch is None:
        show(method(question or "", doc, top))
        return
    refused = False
    for number, line in read_batch(batch):
        try:
            show(method(line.question, line.doc or doc, top))
        except UsageError as error:  # The other questions are still answered, and the lines out still match those in.
            refused = True
            terminal().err.print(f"pecia: {batch}, line {number}: {error}")
            if not in_words:
                print_json({"error": str(error)})
    raise typer.Exit(UsageError.exit_status if refused else 0)
