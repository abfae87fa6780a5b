"""Commands that ask a corpus. They never start Ray."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cluster.errors import UsageError
from jobs.cli.commands import options, service_options
from jobs.cli.commands.options import print_json, terminal

if TYPE_CHECKING:
    from pipelines.search.results import Turn

SEARCH_TOP = 10

Question = Annotated[
    str | None, Argument(metavar="QUESTION", help='It may have an "exact phrase", OR, -word and prefix*.')
]
Types = Annotated[
    list[str] | None,
    Option("--type", metavar="TYPE", help="Only passages with such a block, such as table. May be repeated."),
]
Confidence = Annotated[float, Option(metavar="0..1", help="Only pages read with at least this confidence.")]
Batch = Annotated[Path | None, Option(metavar="FILE", help='Questions as JSON lines: {"question": ..., "doc": ...}.')]


def status(
    corpus: service_options.FolderOrName = None,
    url: service_options.OtherUrl = None,
    restricted: options.Restricted = False,
    as_json: options.Json = False,
) -> None:
    """Show how much of a corpus is read, and what failed."""
    from jobs.cli.output.summary import print_status
    from jobs.client.discovery import Served, place_of

    if isinstance(place := place_of(url, corpus), Served):
        result = place.client.status(place.name)
    else:
        from pipelines.status import corpus_status
        from pipelines.store.catalogue_view import CatalogueView

        view = CatalogueView(place)
        result = corpus_status(view if restricted else view.screened())
    print_json(result) if as_json else print_status(terminal().out, result)


def search(
    question: Question = None,
    corpus: service_options.FolderOrName = None,
    url: service_options.OtherUrl = None,
    docs: options.Docs = None,
    folder: options.Folder = None,
    fields: options.Fields = None,
    pages: options.Pages = None,
    types: Types = None,
    min_confidence: Confidence = 0.0,
    top: Annotated[int | None, Option(metavar="N", help="How many to list. Default: 10, or with --all, all.")] = None,
    every: Annotated[
        bool, Option("--all", help="Every page that matches, in order, with each mention counted.")
    ] = False,
    after: Annotated[str | None, Option(metavar="NEXT", help="With --all and --top: go on from the last call.")] = None,
    batch: Batch = None,
    restricted: options.Restricted = False,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """List the passages that best match a query."""
    from jobs.cli.output.answers import print_hits
    from jobs.client.discovery import place_of
    from jobs.client.questions import Asker

    if after is not None and not every:
        raise UsageError("--after goes with --all")
    place, filters = place_of(url, corpus), options.filters_from(folder, fields, pages, types, min_confidence)
    asker = Asker(place, config, restricted)

    def answer(question: str, doc: str | Sequence[str] | None, _: Sequence["Turn"]) -> None:
        if every:
            result = asker.search_all(question, doc, top, filters, after)
        else:
            result = asker.search(question, doc, SEARCH_TOP if top is None else top, filters)
        print_json(result) if as_json else print_hits(terminal().out, result)

    _each(answer, question, docs, batch, as_json)


def ask(
    question: Question = None,
    corpus: service_options.FolderOrName = None,
    url: service_options.OtherUrl = None,
    docs: options.Docs = None,
    folder: options.Folder = None,
    fields: options.Fields = None,
    pages: options.Pages = None,
    types: Types = None,
    min_confidence: Confidence = 0.0,
    top: Annotated[int, Option(metavar="N", help="How many passages to answer from.")] = 5,
    follow: Annotated[bool, Option("--follow", help="Answer again whenever new pages change the answer.")] = False,
    earlier: Annotated[
        list[str] | None, Option(metavar="QUESTION", help="A question that this one follows on from. May be repeated.")
    ] = None,
    batch: Batch = None,
    restricted: options.Restricted = False,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question, with citations and coverage."""
    from jobs.cli.output.answers import print_answers
    from jobs.client.discovery import place_of
    from jobs.client.questions import Asker
    from pipelines.search.results import Answer, Turn

    if follow and batch:
        raise UsageError("--follow takes one question, not --batch")
    place, filters = place_of(url, corpus), options.filters_from(folder, fields, pages, types, min_confidence)
    asker = Asker(place, config, restricted)

    def answer(question: str, doc: str | Sequence[str] | None, history: Sequence[Turn]) -> None:
        events = asker.stream(question, doc, top, filters, follow, history or [*map(Turn, earlier or ())])
        if as_json:
            for result in (event for event in events if isinstance(event, Answer)):
                print_json(result)
        else:
            print_answers(terminal().out, events)

    _each(answer, question, docs, batch, as_json)


def mcp(
    corpus: service_options.FolderOrName = None, url: service_options.OtherUrl = None, config: options.Config = None
) -> None:
    """Offer search, answers and pages to an assistant, by the Model Context Protocol on standard input."""
    from jobs.client.discovery import place_of
    from jobs.client.mcp_archives import OneArchive
    from serve_apps.mcp_server import make_server

    make_server(OneArchive(place_of(url, corpus), config)).run("stdio")


def _each(
    answer: Callable[[str, str | Sequence[str] | None, Sequence["Turn"]], None],
    question: str | None,
    docs: list[str] | None,
    batch: Path | None,
    as_json: bool,
) -> None:
    from jobs.cli.question_file import read_batch

    if (question is None) == (batch is None):
        raise UsageError("give either a question or --batch FILE")
    if batch is None:
        answer(question or "", docs or None, ())
        return
    refused = False
    for number, line in read_batch(batch):
        try:
            answer(line.question, line.doc or docs or None, line.history)
        except UsageError as error:  # The other questions are still answered, and the lines out still match those in.
            refused = True
            terminal().err.print(f"pecia: {batch}, line {number}: {error}")
            if as_json:
                print_json({"error": str(error)})
    raise typer.Exit(UsageError.exit_status if refused else 0)
