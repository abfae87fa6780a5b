"""The fields that a user wants from each document, and the file that lists them."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args

import yaml
from msgspec import Struct

from cluster.errors import UsageError
from pipelines.exports.escaping import writable
from pipelines.sources.sheets import rows_from_header

FieldType = Literal["text", "number", "integer", "date", "boolean"]

MOST_FIELDS = 100
LONGEST_NAME, LONGEST_DESCRIPTION = 64, 500  # Characters.
LARGEST_FILE = 1 << 20
KEYS = ("name", "type", "description")
TYPES: dict[str, FieldType] = {
    "text": "text",
    "string": "text",
    "number": "number",
    "float": "number",
    "amount": "number",
    "money": "number",
    "integer": "integer",
    "int": "integer",
    "date": "date",
    "boolean": "boolean",
    "bool": "boolean",
}
DOCUMENT_COLUMNS = ("document", "doc_id", "doc_identifier", "doc_title", "doc_pages", "doc_pages_read", "doc_error")
EVIDENCE_COLUMNS = ("unit", "page", "quote", "box", "note")


class Field(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    type: str = "text"  # One of TYPES' values, once it is checked.
    description: str = ""

    @property
    def words(self) -> str:
        return self.name.replace("_", " ")

    @property
    def name_and_description(self) -> str:
        return f"{self.words} {self.description}"

    @property
    def wanted(self) -> str:
        return self.description or self.words

    @property
    def evidence_columns(self) -> dict[str, str]:
        """The name of each that follows its own column. Only a number has a unit."""
        parts = EVIDENCE_COLUMNS if self.type in ("number", "integer") else EVIDENCE_COLUMNS[1:]
        return {part: f"{self.name}_{part}" for part in parts}


def read_fields(path: Path) -> list[Field]:
    """From YAML, JSON, CSV or a workbook."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UsageError(f"cannot read the fields in {path}: {error.strerror}") from None
    if len(data) > LARGEST_FILE:
        raise UsageError(f"{path} is larger than 1 MB, which no list of fields is")
    is_structured = path.suffix.lower() in (".yaml", ".yml", ".json")
    entries = _structured_entries(path, data) if is_structured else _sheet_entries(path, data)
    try:
        return checked_fields(_fields(entries))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def checked_fields(fields: Sequence[Field]) -> list[Field]:
    if not 1 <= len(fields) <= MOST_FIELDS:
        raise UsageError(f"give from 1 to {MOST_FIELDS} fields, not {len(fields):,}")
    checked, columns = [], set(DOCUMENT_COLUMNS)
    for field in fields:
        name, kind, description = map(_tidy, (field.name, field.type, field.description))
        if not (any(map(str.isalnum, name)) and name.isprintable() and len(name) <= LONGEST_NAME):
            raise UsageError(f"a field needs a name of up to {LONGEST_NAME} characters, not {name[:100]!r}")
        if (kind := kind.lower() or "text") not in TYPES:
            raise UsageError(f"{name} has the type {kind[:100]!r}; the types are {', '.join(get_args(FieldType))}")
        if len(description) > LONGEST_DESCRIPTION:
            raise UsageError(f"the description of {name} is longer than {LONGEST_DESCRIPTION} characters")
        checked.append(Field(name, TYPES[kind], description))
        for column in (name, *checked[-1].evidence_columns.values()):
            if column.casefold() in columns:
                raise UsageError(f"there would be two columns named {column}; give {name} another name")
            columns.add(column.casefold())
    return checked


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", writable(text)).split())


def _fields(entries: Sequence[object]) -> list[Field]:
    rows = []
    for entry in entries:
        if not isinstance(entry, Mapping) or not all(isinstance(value, str | None) for value in entry.values()):
            raise UsageError("each field should have a name, a type and a description, all of them text")
        rows.append({key.strip().lower(): value for key, value in entry.items()})
    keys = {key for row in rows for key in row}
    if (unknown := keys.difference(KEYS)) and not keys.issuperset(KEYS):  # Otherwise it is the user's own remarks.
        raise UsageError(f"a field has {min(unknown)!r}, but it takes a name, a type and a description")
    return [Field(*(row.get(key) or "" for key in KEYS)) for row in rows]


def _structured_entries(path: Path, data: bytes) -> list[object]:
    """A list, or a mapping by name. Either may stand under `fields`."""
    try:
        # With this loader, a field named `no` or `1911` stays text.
        found = json.loads(data) if path.suffix.lower() == ".json" else yaml.load(data, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UsageError(f"cannot read {path}: {' '.join(str(error).split())}") from None
    if isinstance(found, dict) and list(found) == ["fields"]:
        found = found["fields"]
    if isinstance(found, dict):
        return [{"name": name, **(one if isinstance(one, dict) else {"type": one})} for name, one in found.items()]
    if not isinstance(found, list):
        raise UsageError(f"{path} should be a list of fields, each with a name, a type and a description")
    return found


def _sheet_entries(path: Path, data: bytes) -> list[object]:
    rows = rows_from_header(str(path), data, lambda cells: "name" in map(str.lower, cells))
    if not rows:
        raise UsageError(f"{path} has no header row with a column named name; it should be CSV, .xlsx, YAML or JSON")
    (_, header), *lines = rows
    for line, cells in lines:
        if any(cell and not (n < len(header) and header[n]) for n, cell in enumerate(cells)):
            raise UsageError(
                f"{path}, line {line} has a value in a column with no name; quote values that contain the separator"
            )
    return [{key: cell for key, cell in zip(header, cells, strict=False) if cell} for _, cells in lines]
