"""A CSV file that lists sources with the archive's own identifier, language and free fields."""

import csv
import io
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from cluster.errors import UsageError
from pipelines.sources.files import parent
from pipelines.sources.places import Places
from pipelines.sources.roots import Roots
from pipelines.storage.s3 import is_s3

PATH_COLUMNS = ("path", "file", "filename", "source")
IDENTIFIER_COLUMNS = ("identifier", "id")
DELIMITERS = ",;\t|"
END = "\x03"  # A last row, which a quotation mark that is never closed swallows with all the others.


@dataclass(frozen=True)
class ManifestRow:
    address: str
    identifier: str | None
    language: str | None
    fields: dict[str, str]


def read_manifest(file: str | Path, roots: Roots | None = None) -> list[ManifestRow]:
    """Paths are relative to the manifest's folder. Every value stays the text that was typed."""
    places = Places(roots)
    address = places.address(str(file))
    (header_line, header), *lines = _table(file, _text(places, address))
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
        path = _source(places, parent(address), values.pop(path_column, ""), where)
        identifier, language = values.pop(identifier_column, None), values.pop(names.get("language", ""), None)
        row = ManifestRow(path, identifier, language and language.lower(), values)
        if rows.setdefault(path, row) != row:
            raise UsageError(f"{where} lists {os.path.basename(path)} again, with other values")
    return list(rows.values())


def _text(places: Places, address: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(places[address].read(address)), "utf-8-sig").read()
    except OSError as error:
        raise UsageError(f"cannot read the manifest {address}: {error.strerror or 'there is no such object'}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{address} is not UTF-8 text; save it as CSV UTF-8") from None


def _table(file: str | Path, text: str) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers, from the header on."""
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(f"{text}\n{END}"), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise UsageError(f"{file}, line {reader.line_num} is not CSV: {error}") from None
        rows = [(line, cells) for line, cells in rows if any(cells)]
        for start, (_, cells) in enumerate(rows[:-1]):
            if any(cell.lower() in PATH_COLUMNS for cell in cells):
                if rows[-1][1] != [END]:
                    raise UsageError(f"{file}: a quotation mark after line {rows[-2][0]} is never closed")
                return rows[start:-1]
    raise UsageError(f"{file} has no header row with a column named path")


def _source(places: Places, folder: str, typed: str, where: str) -> str:
    if not typed:
        raise UsageError(f"{where} has no path")
    slashes = typed.replace("\\", "/")
    for spelling in (typed, slashes, normalize("NFC", slashes), normalize("NFD", slashes)):  # macOS parts accents.
        try:
            address = places.address(_joined(folder, spelling))
        except UsageError as error:
            raise type(error)(f"{where}: {error}") from None
        if places.exists(address):
            return address
    raise UsageError(f"{where}: no such file or folder: {typed}")


def _joined(folder: str, typed: str) -> str:
    if "://" in typed:
        return typed
    if is_s3(folder) and not os.path.isabs(typed):
        _, _, bucket, *prefix = folder.split("/")
        return f"s3://{bucket}{os.path.normpath(os.path.join('/', *prefix, typed))}"
    return os.path.normpath(os.path.join(folder, os.path.expanduser(typed)))
