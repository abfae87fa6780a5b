"""An export to a folder, on every core."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from cluster.placement.hardware import usable_cpus
from cluster.settings import Settings
from jobs.cli.output.summary import FINISHED_WITH_FAILURES
from jobs.cli.output.terminal import Terminal, counted, printable
from pipelines.exports.context import ExportContext, Output, Outputs
from pipelines.exports.export import Export
from pipelines.exports.folder import Folder
from pipelines.exports.options import ExportOptions
from pipelines.runtimes.process_pool import ProcessPool
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView

DOCUMENTS_QUEUED = 1000
AMONG_SOURCES = (
    "This folder is among the sources, so the next job will read the exported PDFs and images as new documents. "
    "Move them, or export to a new folder."
)


def export_to(
    to: Path,
    storage: Storage,
    choice: ExportOptions,
    settings: Settings,
    passwords: Sequence[str],
    terminal: Terminal,
    restricted: bool = False,
) -> int:
    """Returns the exit status."""
    catalogue_view = CatalogueView(storage)
    export = Export(catalogue_view if restricted else catalogue_view.screened(), choice)
    with catalogue_view.now() as catalogue:
        folder = Folder(to, storage.location, catalogue, restricted and catalogue_view.has_restricted)
    folder.hide_from_jobs()
    files = problems = 0
    noun = "bag" if choice.format == "bag" else "file"

    def deliver(outputs: Outputs) -> tuple[int, int]:
        written = failed = 0
        for one in outputs:
            if problem := folder.take(one) if isinstance(one, Output) else one:
                terminal.err.print(printable(f"{problem.document}: {problem.cause}"))
                failed += 1
            else:
                written += 1
        return written, failed

    with (
        folder.scratch() as scratch,
        ThreadPoolExecutor(usable_cpus()) as threads,
        ProcessPool(usable_cpus()) as workers,
        terminal.err.status("Exporting") as progress,
    ):
        parts = export.parts(ExportContext(scratch, workers.map, settings.limits.page_timeout_s, passwords))
        with folder.writing():
            while batch := list(islice(parts, DOCUMENTS_QUEUED)):
                for written, failed in threads.map(deliver, batch):
                    files, problems = files + written, problems + failed
                    progress.update(f"Exporting: {counted(files, noun)}")

    for status, words in (("unread", "not read yet"), ("failed", "failed")):
        if export.pages[status]:
            terminal.err.print(f"{counted(export.pages[status], 'page')} {words}, and marked so.")
    if folder.adds_sources:
        terminal.err.print(AMONG_SOURCES)
    outcome = f"Wrote {counted(files, noun)} into the folder {printable(str(folder.path))}."
    terminal.out.print(outcome if files or problems else "Nothing to export: no page or table matches.")
    return FINISHED_WITH_FAILURES if problems else 0
