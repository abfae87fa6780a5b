"""`pecia extract`: fields, or like tables, from every document into one file."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from cluster.errors import UsageError
from jobs.cli.commands import options
from jobs.cli.commands.options import settings_from, terminal


def extract(
    wanted: Annotated[
        str,
        Argument(
            metavar="FIELDS_OR_QUERY",
            help="A file of fields, as CSV, .xlsx, YAML or JSON. With --type table, the words that the tables have.",
        ),
    ],
    corpus: options.CorpusFolder,
    to: Annotated[
        str, Option(metavar="FILE", help="It ends in .parquet, .csv or .xlsx. An earlier result is replaced.")
    ],
    kind: Annotated[
        Literal["fields", "table"], Option("--type", help="A row for each document, or the rows of like tables.")
    ] = "fields",
    docs: options.Docs = None,
    folder: options.Folder = None,
    fields: options.Fields = None,
    pages: options.Pages = None,
    restricted: options.Restricted = False,
    address: options.Address = None,
    config: options.Config = None,
) -> None:
    """Take typed fields, or like tables, from every document into one file. The same command resumes."""
    from jobs.running.extraction_job import extract_to
    from pipelines.extraction.fields import read_fields
    from pipelines.extraction.files import is_sheet
    from pipelines.extraction.request import FORMATS, ExtractionRequest
    from pipelines.storage.storage import Storage

    target = Path(to).expanduser()
    format = next((one for one in FORMATS if target.suffix.lower() == f".{one}"), None)
    if "://" in to or not format or target.is_dir():
        raise UsageError(
            f"--to takes a file on a local or shared disk that ends in .parquet, .csv or .xlsx, not {to!r}"
        )
    if target.exists() and target.stat().st_size and not is_sheet(target, format):
        raise UsageError(f"{to} is there already, and is no earlier extraction; write to another file")
    listed, filters = Path(wanted).expanduser(), options.filters_from(folder, fields, pages, None, 0)
    if kind == "table" and os.path.isfile(listed):
        raise UsageError(f"with --type table, give the words that the tables have, and not the file {wanted}")
    if kind == "fields" and not os.path.exists(listed):
        raise UsageError(
            f"there is no file of fields named {wanted}; to gather tables by these words, add --type table"
        )
    if kind == "table":
        request = ExtractionRequest.checked(None, wanted, docs or (), filters)
    else:
        request = ExtractionRequest.checked(read_fields(listed), None, docs or (), filters)
    settings = settings_from(config, address=address)
    raise typer.Exit(extract_to(target, format, Storage(corpus), request, settings, terminal(), restricted))
