"""Commands for changing models safely."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from cluster.errors import UsageError
from jobs.cli.commands import options
from jobs.cli.commands.options import print_json, settings_from, terminal

if TYPE_CHECKING:
    from jobs.maintenance.revisions import Pages
    from pipelines.store.catalogue import Catalogue
    from pipelines.store.selection import Selection

LaneName = Literal["text", "ocr", "standard", "dense"]
ByModel = Annotated[str | None, Option("--model", metavar="NAME", help="Pages read by this model, as pages/ names it.")]
ByLane = Annotated[LaneName | None, Option("--lane", help="Pages read in this lane.")]
Below = Annotated[float | None, Option(min=0, max=1, metavar="C", help="Pages with a confidence below this.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only list the pages.")]


def evaluate(
    sources: options.Sources = None,
    corpus: Annotated[
        str | None,
        Option(parser=options.corpus_location, metavar="DIR", help="In place of sources: this corpus's checked pages."),
    ] = None,
    restricted: options.Restricted = False,
    config: options.Config = None,
    lanes: options.Lanes = None,
    quality: options.Quality = None,
    languages: options.Languages = None,
    group: options.Group = "file",
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    address: options.Address = None,
    scratch: Annotated[Path | None, Option(metavar="DIR", help="For the passing corpus. Shared, on a cluster.")] = None,
    as_json: options.Json = False,
) -> None:
    """Score a configuration on files that have their true text beside them, or on a corpus's checked pages."""
    from jobs.cli.output.terminal import printable
    from jobs.evaluation.checked_pages import checked_documents, evaluate_checked, pass_over_the_rest
    from jobs.evaluation.evaluate import evaluate, print_evaluation, read_truths
    from jobs.running.request import make_request, read_passwords, request_for
    from jobs.running.single_job import run
    from pipelines.storage.storage import Storage
    from pipelines.store.catalogue_view import CatalogueView

    if bool(sources) == bool(corpus):
        raise UsageError("name either files that have their true text beside them, or a --corpus with checked pages")
    if scratch and not scratch.is_dir():
        raise UsageError(f"--scratch needs a folder, and {scratch} is not one")
    settings = settings_from(config, lanes=lanes, quality=quality, languages=languages, address=address)
    secrets = read_passwords(passwords or (), password_file)
    with tempfile.TemporaryDirectory(prefix="pecia-eval-", dir=scratch and scratch.resolve()) as folder:
        storage = Storage(folder)
        if corpus:
            view = CatalogueView(Storage(corpus))
            view = view if restricted else view.screened()
            checked = checked_documents(view, lambda notice: terminal().err.print(printable(notice)))
            request = request_for(("eval",), [one.found for one in checked], settings, secrets)
            pass_over_the_rest(storage, checked, settings)
            score = partial(evaluate_checked, storage, checked)
        else:
            request = make_request(sources or (), settings, volumes=group == "folder")
            truths = read_truths(request.found)
            found = tuple(one for one in request.found if one.source.key in truths)
            request = replace(request, found=found, passwords=secrets)
            score = partial(evaluate, storage, truths)
        if run(request, Path(folder), terminal().aside()) not in (0, 3):
            raise typer.Exit(1)
        result = score()
    print_json(result) if as_json else print_evaluation(terminal().out, result)


def compare(corpus: options.CorpusFolder, config: options.Config = None, as_json: options.Json = False) -> None:
    """Show a lane's model and its candidate side by side, on the pages that both have read."""
    from jobs.evaluation.evaluate import compare, print_comparison
    from pipelines.storage.storage import Storage

    for result in compare(Storage(corpus), settings_from(config).reading.low_confidence):
        print_json(result) if as_json else print_comparison(terminal().out, result)


def reread(
    corpus: options.CorpusFolder,
    model: ByModel = None,
    lane: ByLane = None,
    below: Below = None,
    docs: options.Docs = None,
    outdated: Annotated[bool, Option("--outdated", help="Pages whose text layer an earlier release read.")] = False,
    to: Annotated[LaneName | None, Option(help="The lane to read them in. Default: the one that each had.")] = None,
    dry_run: DryRun = False,
    config: options.Config = None,
    lanes: options.Lanes = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    address: options.Address = None,
) -> None:
    """Read chosen pages again with today's settings. Their earlier readings stay in the history."""
    from cluster.placement.hardware import local_hardware
    from cluster.settings import LANES
    from jobs.maintenance.revisions import chosen_pages, mark_for_rereading
    from jobs.running.models import plan_for
    from jobs.running.request import JobRequest, read_passwords
    from jobs.running.single_job import run
    from pipelines.storage.storage import Storage
    from pipelines.store.follower import Follower
    from pipelines.store.writer import Writer

    settings, storage = settings_from(config, lanes=lanes, address=address), Storage(corpus)
    secrets, catalogue = read_passwords(passwords or (), password_file), Follower(storage).catalogue
    pages = chosen_pages(catalogue, storage, _selection(catalogue, model, lane, below, docs, outdated))
    _list(catalogue, pages, "Would reread" if dry_run else "Rereading")
    if pages and not dry_run:
        in_use = LANES if settings.cluster.address else plan_for(settings, local_hardware(settings)).lanes
        with Writer(storage, settings.reading.low_confidence) as writer:
            found = mark_for_rereading(writer, storage, pages, to or ("text" if outdated else None), in_use)
        raise typer.Exit(run(JobRequest(("reread",), tuple(found), {}, settings, secrets), corpus, terminal()))


def revert(
    corpus: options.CorpusFolder,
    model: ByModel = None,
    lane: ByLane = None,
    below: Below = None,
    docs: options.Docs = None,
    dry_run: DryRun = False,
    config: options.Config = None,
) -> None:
    """Give chosen pages the reading that they had before. It needs no GPU and no source files."""
    from jobs.maintenance.revisions import reversions, revert
    from pipelines.storage.storage import Storage
    from pipelines.store.follower import Follower
    from pipelines.store.writer import Writer

    settings, storage = settings_from(config), Storage(corpus)
    catalogue = Follower(storage).catalogue
    selection = _selection(catalogue, model, lane, below, docs)
    pages: Pages = {}
    if dry_run:
        for document, reading in reversions(catalogue, storage, selection):
            pages.setdefault(document.doc_id, []).append(reading.page)
    else:
        with Writer(storage, settings.reading.low_confidence) as writer:
            pages = revert(writer, storage, selection, settings)
    _list(catalogue, pages, "Would revert" if dry_run else "Reverted")


def align(
    corpus: options.CorpusFolder,
    docs: options.Docs = None,
    config: options.Config = None,
    languages: options.Languages = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Give word boxes to pages that a vision model read, by matching its text with OCR. It needs no GPU."""
    from jobs.cli.output.terminal import counted
    from jobs.maintenance.word_boxes import add_word_boxes
    from jobs.running.request import read_passwords
    from pipelines.pages.steps import Steps
    from pipelines.readers.ocr.recognition.tessdata import pull_models
    from pipelines.storage.header import corpus_embedder
    from pipelines.storage.storage import Storage
    from pipelines.store.writer import Writer

    settings, storage = settings_from(config, languages=languages), Storage(corpus)
    steps = Steps(settings, ("text", "ocr"), read_passwords(passwords or (), password_file))
    corpus_embedder(storage)
    pull_models(settings.reading.languages, terminal().err.print)
    with Writer(storage, settings.reading.low_confidence) as writer:
        lacking, mended = add_word_boxes(writer, storage, steps, _doc_ids(writer.catalogue, docs))
    terminal().out.print(f"{counted(lacking, 'page')} had no word boxes, and {mended:,} of them have now.")


def _selection(
    catalogue: "Catalogue",
    model: str | None,
    lane: LaneName | None,
    below: float | None,
    docs: list[str] | None,
    outdated: bool = False,
) -> "Selection":
    from pipelines.readers.text import MODEL, REVISION
    from pipelines.store.selection import Selection

    selection = Selection(model, lane, below, _doc_ids(catalogue, docs), (MODEL, REVISION) if outdated else None)
    if selection == Selection():
        raise UsageError("choose pages with at least one of --model, --lane, --below and --doc")
    return selection


def _doc_ids(catalogue: "Catalogue", names: list[str] | None) -> frozenset[str] | None:
    from pipelines.search.scope import find_id, find_source

    sources = {name: find_source(catalogue, name) for name in names or ()}
    return frozenset((source and source.doc_id) or find_id(catalogue, name) for name, source in sources.items()) or None


def _list(catalogue: "Catalogue", pages: "Pages", verb: str) -> None:
    from jobs.cli.output.terminal import counted, page_ranges, printable

    out = terminal().out
    out.print(f"{verb} {counted(sum(map(len, pages.values())), 'page')} of {counted(len(pages), 'document')}.")
    for doc_id, numbers in pages.items():
        out.print(f"  {printable(catalogue.documents[doc_id].title)}: {page_ranges(numbers)}")
