"""An extraction's results as typed columns and rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import msgspec
import pyarrow as pa

from cluster.errors import UsageError
from pipelines.exports.amounts import cell_amount
from pipelines.exports.description import Description
from pipelines.exports.names import distinct
from pipelines.extraction.extraction import Extracted, Extraction
from pipelines.extraction.fields import DOCUMENT_COLUMNS, Field
from pipelines.extraction.like_tables import FoundTable
from pipelines.extraction.values import SCALES, Value
from pipelines.search.locate import folded

MOST_TABLE_COLUMNS = 1000
TEXT, NUMBER, WHOLE, BOX = pa.string(), pa.float64(), pa.int64(), pa.list_(pa.float64())
TYPES = {"text": TEXT, "number": NUMBER, "integer": WHOLE, "date": pa.date32(), "boolean": pa.bool_()}
EVIDENCE_TYPES = {"unit": TEXT, "page": WHOLE, "quote": TEXT, "box": BOX, "note": TEXT}
TABLE_COLUMNS = {"table": WHOLE, "caption": TEXT, "scale": WHOLE, "page": WHOLE, "box": BOX, "note": TEXT}
FIRST = ""  # The key of a table's first column, whatever its heading. It usually labels the rows.
_BLANK = "-–—−$€£¥ "

Row = Sequence[object]


class Figure(NamedTuple):
    """A number in a column that has words too. Parquet cannot hold both."""

    value: float
    printed: str


class Sheet:
    """`found` and `problems` are complete after the last row."""

    def __init__(self, extraction: Extraction) -> None:
        self._extraction, self._fields = extraction, extraction.request.fields
        self.found = Counter[str]()  # For each field, the documents that gave it.
        self.problems: list[tuple[str, str]] = []
        self.documents = self.partly_read = 0
        columns = list(zip(DOCUMENT_COLUMNS, (TEXT, TEXT, TEXT, TEXT, WHOLE, WHOLE, TEXT), strict=True))
        self._table_columns = _table_columns(extraction) if extraction.request.is_for_tables else None
        if self._table_columns is None:
            columns += [column for field in self._fields for column in _field_columns(field)]
        else:
            columns += [*TABLE_COLUMNS.items(), *self._table_columns.values()]
        self.schema = pa.schema(columns)

    def __iter__(self) -> Iterator[Row]:
        for one in self._extraction:
            about = self._about(one)
            self.documents += 1
            if one.error:
                self.problems.append((one.name, one.error))
                yield [*about, *[None] * (len(self.schema) - len(about))]
            elif self._table_columns is None:
                yield [*about, *self._values(one.results)]
            else:
                yield from ([*about, *row] for row in self._table_rows(_tables(one), self._table_columns))

    def _about(self, one: Extracted) -> Row:
        if one.document is None:
            return [one.name, None, None, None, None, None, one.error]
        description, pages = Description.of(one.document), self._extraction.pages_of(one.document)
        self.partly_read += not one.error and one.pages_read < len(pages)
        listed = description.identifier, description.title
        return [one.name, one.document.doc_id, *listed, len(pages), one.pages_read, one.error]

    def _values(self, results: Sequence[bytes]) -> Iterator[object]:
        for field, result in zip(self._fields, results, strict=True):
            found = msgspec.msgpack.decode(result, type=Value)
            self.found[field.name] += found.value is not None
            yield date.fromisoformat(str(found.value)) if found.value and field.type == "date" else found.value
            yield from (getattr(found, part) for part in field.evidence_columns)

    def _table_rows(self, tables: list[FoundTable], columns: dict[str, tuple[str, pa.DataType]]) -> Iterator[Row]:
        self.found[self._fields[0].name] += bool(tables)
        for number, table in enumerate(tables, 1):
            keys, scale = _keys(table), 10 ** SCALES[table.scale] if table.scale else None
            for row in table.rows:
                texts = dict(zip(keys, row.cells, strict=True))
                cells = [_cell(texts.get(key, ""), key, kind, table.decimal_mark) for key, (_, kind) in columns.items()]
                box = table.box if row.page == table.rows[0].page else None
                yield [number, table.caption or None, scale, row.page, box, row.note, *cells]


def _field_columns(field: Field) -> list[tuple[str, pa.DataType]]:
    evidence = [(name, EVIDENCE_TYPES[part]) for part, name in field.evidence_columns.items()]
    return [(field.name, TYPES[field.type]), *evidence]


def _tables(one: Extracted) -> list[FoundTable]:
    return msgspec.msgpack.decode(one.results[0], type=list[FoundTable]) if one.results else []


def _table_columns(extraction: Extraction) -> dict[str, tuple[str, pa.DataType]]:
    """The name and type of each, by its key. One that has only figures and dashes is of numbers."""
    names: dict[str, str] = {}
    with_words = set()
    for table in (table for one in extraction for table in _tables(one)):
        for place, (key, heading) in enumerate(zip(_keys(table), table.headings, strict=True)):
            name = heading or ("label" if key == FIRST else f"column {place + 1}")
            if folded(names.setdefault(key, name)) != folded(name) and key == FIRST:
                names[key] = "label"
            cells = (row.cells[place] for row in table.rows)
            if any(cell.strip(_BLANK) and not cell_amount(cell, key == FIRST, table.decimal_mark) for cell in cells):
                with_words.add(key)
        if len(names) > MOST_TABLE_COLUMNS:
            raise UsageError(f"these tables have over {MOST_TABLE_COLUMNS:,} different headings; narrow the query")
    taken = {*DOCUMENT_COLUMNS, *TABLE_COLUMNS}
    return {key: (distinct(name, "2", taken), TEXT if key in with_words else NUMBER) for key, name in names.items()}


def _keys(table: FoundTable) -> list[str]:
    """Columns of different tables are one if their headings differ only in case, spaces and punctuation."""
    taken: set[str] = set()
    others = (folded(heading) + "%" * ("%" in heading) or str(place) for place, heading in enumerate(table.headings))
    return [distinct(key, "again", taken) if place else FIRST for place, key in enumerate(others)]


def _cell(text: str, key: str, kind: pa.DataType, decimal_mark: str | None) -> object:
    amount = cell_amount(text, key == FIRST, decimal_mark)
    if kind == NUMBER:
        return amount and amount.value
    return Figure(amount.value, text) if amount else text or None
