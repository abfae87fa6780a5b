"""`pecia export`: a corpus's readings as files in other formats."""

from typing import Annotated

import typer
from typer import Option

from jobs.cli.commands import options
from jobs.cli.commands.options import passwords_from, settings_from, terminal
from pipelines.exports.formats import Format, Naming


def export(
    corpus: options.CorpusFolder,
    format: Annotated[Format, Option(help="What to write.")],
    to: options.ToFolder,
    docs: options.Docs = None,
    folder: options.Folder = None,
    fields: options.Fields = None,
    pages: options.Pages = None,
    types: Annotated[
        list[str] | None, Option("--type", metavar="TYPE", help="Only such blocks, as in table. May be repeated.")
    ] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Only what was read or corrected since, in UTC.")] = None,
    running_heads: Annotated[bool, Option(help="Keep the headers and footers of pages.")] = True,
    moved_to: Annotated[
        list[str] | None,
        Option(metavar="FOLDER", help="Where the sources lie now, if they have moved. May be repeated."),
    ] = None,
    name_by: Annotated[Naming, Option(help="What each document's files are named after.")] = "path",
    base_url: Annotated[
        str | None, Option(metavar="URL", help="For iiif: the address at which the folder will be published.")
    ] = None,
    search_url: Annotated[
        str | None, Option(metavar="URL", help="For iiif: the corpus's IIIF address on a service that searches it.")
    ] = None,
    restricted: options.Restricted = False,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    config: options.Config = None,
) -> None:
    """Write documents as Markdown, searchable PDF, ALTO, spreadsheets and more, during a job or after it."""
    from jobs.maintenance.export import export_to
    from pipelines.exports.options import ExportOptions
    from pipelines.sources.places import Places
    from pipelines.storage.storage import Storage

    choice = ExportOptions.checked(format, docs or (), pages, types or (), since, running_heads, base_url, search_url)
    choice = choice._replace(
        among=options.filters_from(folder, fields, None, None, 0),
        name_by=name_by,
        moved_to=[Places().address(folder) for folder in moved_to or ()],
    )
    secrets = passwords_from(passwords, password_file)
    raise typer.Exit(export_to(to, Storage(corpus), choice, settings_from(config), secrets, terminal(), restricted))
