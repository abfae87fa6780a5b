"""`pecia report`: the quality report, as one page and CSV files."""

from typing import Annotated

from typer import Option

from cluster.errors import PeciaError
from jobs.cli.commands import options
from jobs.cli.commands.options import terminal


def report(
    corpus: options.CorpusFolder,
    to: options.ToFolder,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Count pages by this column of the catalogue. Default: box, or else the folder."),
    ] = None,
    restricted: options.Restricted = False,
) -> None:
    """Write a quality report: what became of the pages, the hours that it took, and the words' accuracy."""
    from jobs.cli.output.terminal import printable
    from pipelines.exports.context import Output
    from pipelines.exports.folder import Folder
    from pipelines.report.report import PAGE, write_report
    from pipelines.report.statement import cautions, headline
    from pipelines.storage.storage import Storage
    from pipelines.store.catalogue_view import CatalogueView

    view = CatalogueView(Storage(corpus))
    with view.now() as catalogue:
        folder = Folder(to, view.storage.location, catalogue)
    with folder.scratch() as scratch, terminal().err.status("Counting pages"):
        with folder.writing():
            findings = write_report(view if restricted else view.screened(), scratch, by)
        for path in sorted(scratch.iterdir()):
            if problem := folder.take(Output(path.name, path)):
                raise PeciaError(problem.cause)
    for line in (headline(findings), *cautions(findings)):
        terminal().out.print(line)
    terminal().out.print(f"Wrote {printable(str(folder.path / PAGE))}, with its figures as CSV beside it.")
