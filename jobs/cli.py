"""The `pecia` command."""

import sys
from typing import Annotated

import typer

from cluster.errors import PeciaError
from jobs.commands import questions, reading, upkeep
from jobs.commands.options import terminal

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
models = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Manage the models that Pecia uses.")

for command in (reading.run, questions.status, questions.search, questions.ask, upkeep.verify):
    app.command()(command)
models.command()(upkeep.pull)
app.add_typer(models, name="models")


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
    try:
        app(prog_name="pecia")
    except PeciaError as error:
        terminal().err.print(f"pecia: {error}")
        sys.exit(error.exit_status)
