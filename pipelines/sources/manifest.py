"""A spreadsheet that lists sources with the archive's own identifier, language and free fields."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from cluster.errors import ForbiddenError, UsageError
from pipelines.model.restrictions import is_restricting, last_day
from pipelines.sources.files import parent
from pipelines.sources.places import Places
from pipelines.sources.roots import Roots
from pipelines.sources.sheets import Rows, rows_from_header
from pipelines.storage.s3 import is_s3

PATH_COLUMNS = ("path", "file", "filename", "source")
IDENTIFIER_COLUMNS = ("identifier", "id")


@dataclass(frozen=True)
class ManifestRow:
    address: str
    identifier: str | None
    language: str | None
    fields: dict[str, str]
    manifest: str
    sets_restriction: bool


def read_manifest(file: str | Path, roots: Roots | None = None) -> list[ManifestRow]:
    """Paths are relative to the manifest's folder. Every value stays the text that was typed."""
    places = Places(roots)
    address = places.address(str(file))
    (header_line, header), *lines = _table(places, address, str(file))
    if twice := [name for name, n in Counter(name.lower() for name in header if name).items() if n > 1]:
        raise UsageError(f"{file}, line {header_line}: the column {twice[0]!r} comes twice")
    names = {name.lower(): name for name in header}
    path_column = next(names[name] for name in PATH_COLUMNS if name in names)
    identifier_column = next((names[name] for name in IDENTIFIER_COLUMNS if name in names), "")
    rows: dict[str, ManifestRow] = {}
    for line, cells in lines:
        where = f"{file}, line {line}"
        if cells == header:  # As where two lists were pasted together.
            continue
        if any(cell and not (n < len(header) and header[n]) for n, cell in enumerate(cells)):
            raise UsageError(f"{where} has a value in a column with no name; quote values that contain the separator")
        values = {name: cell for name, cell in zip(header, cells, strict=False) if cell}
        if path_column not in values:  # A heading, such as that of a series.
            continue
        _check_dates(values, where)
        path = _source(places, parent(address), values.pop(path_column), where)
        identifier, language = values.pop(identifier_column, None), values.pop(names.get("language", ""), None)
        row = ManifestRow(
            path, identifier, language and language.lower(), values, address, any(map(is_restricting, header))
        )
        if rows.setdefault(path, row) != row:
            raise UsageError(f"{where} lists {os.path.basename(path)} again, with other values")
    return list(rows.values())


def _check_dates(values: dict[str, str], where: str) -> None:
    """Such a file would be closed for good, and nobody would know why."""
    for name, value in values.items():
        if is_restricting(name) and sum(map(str.isdigit, value)) > 1 and not last_day(value):
            raise UsageError(f"{where}: write {value!r} under {name} as a date like 2075-03-31, as a year, or as yes")


def _table(places: Places, address: str, name: str) -> Rows:
    try:
        data = places[address].read(address)
    except OSError as error:
        raise UsageError(f"cannot read the manifest {address}: {error.strerror or 'there is no such object'}") from None
    if rows := rows_from_header(name, data, lambda cells: any(cell.lower() in PATH_COLUMNS for cell in cells)):
        return rows
    raise UsageError(f"{name} has no header row with a column named path; it should be CSV or .xlsx")


def _source(places: Places, folder: str, typed: str, where: str) -> str:
    """Where the file is, or else where it is expected."""
    slashes, addresses = typed.replace("\\", "/"), []
    for spelling in (typed, slashes, normalize("NFD", slashes), normalize("NFC", slashes)):  # macOS parts accents.
        try:
            addresses.append(places.address(_joined(folder, spelling)))
        except UsageError as error:
            if isinstance(error, ForbiddenError) and (joined := _joined(folder, slashes)).startswith(f"{folder}/"):
                return joined  # A link leads out, which is no reason to refuse the rest.
            raise type(error)(f"{where}: {error}") from None
        if places.exists(addresses[-1]):
            break
    return addresses[-1]


def _joined(folder: str, typed: str) -> str:
    if "://" in typed:
        return typed
    if is_s3(folder) and not os.path.isabs(typed):
        _, _, bucket, *prefix = folder.split("/")
        return f"s3://{bucket}{os.path.normpath(os.path.join('/', *prefix, typed))}"
    return os.path.normpath(os.path.join(folder, os.path.expanduser(typed)))
