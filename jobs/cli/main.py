"""The entry point: every command by its name, and what becomes of an error."""

import atexit
import gc
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from cluster.errors import PeciaError
from jobs.cli.commands import (
    bench,
    export,
    extract,
    jobs,
    maintenance,
    models,
    questions,
    reading,
    remove,
    report,
    restrict,
    serve,
    submitting,
)
from jobs.cli.commands.options import terminal

FIRST_COLLECTION_OBJECTS = 50_000

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
model_files = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Manage the models that Pecia uses.")

COMMANDS: dict[str, Callable[..., None]] = {
    "run": reading.run,
    "plan": reading.plan,
    "serve": serve.serve,
    "submit": submitting.submit,
    "watch": submitting.watch,
    "status": questions.status,
    "search": questions.search,
    "ask": questions.ask,
    "mcp": questions.mcp,
    "remove": remove.remove,
    "restrict": restrict.restrict,
    "export": export.export,
    "extract": extract.extract,
    "report": report.report,
    "verify": maintenance.verify,
    "reindex": maintenance.reindex,
    "doctor": maintenance.doctor,
    "cluster-file": maintenance.cluster_file,
    "eval": models.evaluate,
    "compare": models.compare,
    "reread": models.reread,
    "revert": models.revert,
    "align": models.align,
    "bench": bench.bench,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
model_files.command()(maintenance.pull)
app.add_typer(jobs.app, name="jobs")
app.add_typer(model_files, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pecia {version('pecia')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show it.")] = False,
) -> None:
    """Digitise archives of PDFs and scans on Ray, and ask questions while the job runs."""


def main() -> None:
    # Imports make many objects and no garbage. Searching them, then and again at exit, is a fifth of a short command.
    gc.set_threshold(FIRST_COLLECTION_OBJECTS)
    atexit.register(gc.freeze)
    try:
        app(prog_name="pecia")
    except PeciaError as error:
        terminal().err.print(f"pecia: {error}")
        sys.exit(error.exit_status)
    except ModuleNotFoundError as error:
        if error.name != "faiss":
            raise
        sys.exit("pecia: FAISS is not installed; install Pecia with its `cpu` or its `gpu` extra")
