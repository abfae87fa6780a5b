"""`pecia extract`, from the checks that cost nothing to the closing summary."""

import math
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from cluster.errors import PeciaError, UsageError
from cluster.placement.hardware import Hardware
from cluster.placement.plan import PoolPlan, batch_answers_plan
from cluster.session import find_hardware, ray_session
from cluster.settings import Settings
from jobs.cli.output.summary import FINISHED_WITH_FAILURES
from jobs.cli.output.terminal import Terminal, counted, printable
from jobs.running.models import plan_for, pull
from jobs.running.preflight import interrupt_once
from pipelines.answers.writer import StructuredWriter
from pipelines.exports.context import Output
from pipelines.exports.folder import Folder
from pipelines.extraction.extraction import Extraction, ExtractionProgress
from pipelines.extraction.files import write_sheet
from pipelines.extraction.request import ExtractionRequest, SheetFormat
from pipelines.extraction.sheets import Sheet
from pipelines.extraction.worker import Method
from pipelines.sources.files import as_text
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView

RESUME = "Everything found so far is kept. Run the same command again to resume."
LOG = "extract.log"
SAY_EVERY_S = 30  # Where the output is no terminal.
PROBLEMS_SHOWN = 20


def extract_to(
    to: Path,
    format: SheetFormat,
    storage: Storage,
    request: ExtractionRequest,
    settings: Settings,
    terminal: Terminal,
    restricted: bool = False,
) -> int:
    """Returns the exit status."""
    view = CatalogueView(storage)
    with view.now() as catalogue:
        folder = Folder(to.parent, storage.location, catalogue)
    hardware = find_hardware(settings)
    answers = None if request.is_for_tables else _answers_plan(settings, hardware)
    requests = answers.pages_held * answers.max_replicas if answers else 1
    method = Method.of(settings.answers, _batch_writer if answers else None, requests)
    extraction = Extraction(view if restricted else view.screened(), request, method)
    with folder.scratch() as scratch:  # First, so that a folder that cannot be written is refused before the work.
        if not extraction.is_done:
            if not request.is_for_tables:
                pull(settings, view.embedder, (), bool(answers), terminal.err.print)
                terminal.err.print(f"Fields are found {_how(method, settings)}.")
            try:
                _on_ray(extraction, storage, settings, answers, hardware.cpus, terminal)
            except (KeyboardInterrupt, SystemExit):  # Ray turns SIGTERM into the second.
                terminal.err.print(f"Stopped. {RESUME}")
                return 1
        sheet, output = Sheet(extraction), Output(to.name, scratch / to.name)
        with folder.writing():
            write_sheet(sheet, format, output.path)
        if problem := folder.take(output):
            raise PeciaError(problem.cause)
    _print_summary(sheet, request, to, terminal)
    return FINISHED_WITH_FAILURES if sheet.problems else 0


def _answers_plan(settings: Settings, hardware: Hardware) -> PoolPlan | None:
    """On a shared cluster the model takes the place that it has beside a job's lanes."""
    return plan_for(settings, hardware).answers if settings.cluster.address else batch_answers_plan(settings, hardware)


def _batch_writer() -> StructuredWriter:
    from serve_apps.deployments.answers import BatchWriter

    return BatchWriter()


def _how(method: Method, settings: Settings) -> str:
    return f"by {settings.answers.model}" if method.writer else "in labels, tables and sentences, with no answer model"


def _on_ray(
    extraction: Extraction,
    storage: Storage,
    settings: Settings,
    answers: PoolPlan | None,
    cpus: int,
    terminal: Terminal,
) -> None:
    log = storage.local_cache / LOG
    log.unlink(missing_ok=True)
    terminal.divert_noise(log)
    try:
        with ray_session(settings.cluster) as session, ExitStack() as stack:
            from pipelines.flow.extraction_dataset import run_batches
            from pipelines.flow.mount_check import check_visible

            interrupt_once()
            if session.dashboard_url:
                terminal.err.print(session.announcement)
            check_visible(storage, ())
            if answers:
                from jobs.running.serve_deploy import answer_model

                terminal.err.print("Starting the answer model.")
                stack.enter_context(answer_model(settings, answers))
            runner = partial(run_batches, f"pecia-extract-{storage.name}", max(1, cpus))
            _follow(stack.enter_context(closing(extraction.run(runner))), terminal)
    except UsageError:
        raise
    except PeciaError as error:
        raise PeciaError(f"{error}\nThe log is {as_text(log)}. {RESUME}") from error


def _follow(reports: Iterable[ExtractionProgress], terminal: Terminal) -> None:
    said_at = -math.inf
    with terminal.err.status("Extracting") as status:
        for progress in reports:
            line = f"Extracting: {progress.done:,} of {counted(progress.documents, 'document')}"
            status.update(line)
            if not terminal.err.is_terminal and time.monotonic() > said_at + SAY_EVERY_S:
                terminal.err.print(line)
                said_at = time.monotonic()


def _print_summary(sheet: Sheet, request: ExtractionRequest, to: Path, terminal: Terminal) -> None:
    for name, cause in sheet.problems[:PROBLEMS_SHOWN]:
        terminal.err.print(printable(f"{name}: {cause}"))
    if sheet.problems:
        terminal.err.print(f"{counted(len(sheet.problems), 'document')} gave nothing; the column doc_error says why.")
    if sheet.partly_read:
        terminal.err.print(f"Not every page is read in {counted(sheet.partly_read, 'document')}; see doc_pages_read.")
    terminal.out.print(f"Wrote {printable(str(to))}, from {counted(sheet.documents, 'document')}.")
    for field in request.fields:
        terminal.out.print(f"  {field.name}: found in {sheet.found[field.name]:,}")
