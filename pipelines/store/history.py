"""Finds a page's readings, present and past, without loading those of the whole document."""

from collections.abc import Iterator

from pipelines.model.reading import Reading
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState
from pipelines.store.tables.keys import table_key
from pipelines.store.tables.rows import reading_id, reading_of, row_at
from pipelines.store.tables.schemas import open_parquet, unless_unreadable
from pipelines.store.tables.shelf import shelved_key


def reading_by_id(contents: Contents, document: DocumentState, page: int, wanted: int) -> Reading | None:
    if wanted == document.pages[page - 1].reading:
        return contents.readings(document, [page])[0] if wanted else None
    for segment, superseded in document.superseded:
        if superseded == wanted and (reading := contents.logged_reading(segment, wanted)).page == page:
            return reading
    return next(_sealed_readings(contents, document, page, wanted), None)


def past_readings_of(contents: Contents, document: DocumentState, page: int) -> list[Reading]:
    logged = (contents.logged_reading(*place) for place in document.superseded)
    found = {one.id: one for one in (*logged, *_sealed_readings(contents, document, page)) if one.page == page}
    return [one for one in found.values() if one.id != document.pages[page - 1].reading]


def machine_reading(contents: Contents, document: DocumentState, correction: Reading) -> Reading | None:
    """The reading that a run of corrections started from."""
    reading: Reading | None = correction
    while reading and reading.corrected_by is not None:
        reading = reading_by_id(contents, document, reading.page, reading.corrects or 0)
    return reading


def _sealed_readings(
    contents: Contents, document: DocumentState, page: int, wanted: int | None = None
) -> Iterator[Reading]:
    # Sealing writes the history before it replaces the pages, so in this order no reading slips between the two.
    keys = [table_key("pages", document.doc_id), table_key("history", document.doc_id)]
    for key in filter(contents.storage.exists, (*keys, *map(shelved_key, keys if document.shelved else ()))):
        yield from _readings_in(contents.storage, key, page, wanted)


def _readings_in(storage: Storage, key: str, page: int, wanted: int | None) -> list[Reading]:
    damage, found = OutdatedError(f"{key} is missing or damaged; `pecia verify` says more"), []
    with unless_unreadable(lambda: damage), storage.open(key) as file:
        parquet = open_parquet(file)
        column = parquet.schema.names.index("page")
        for group in range(parquet.num_row_groups):
            pages = parquet.metadata.row_group(group).column(column).statistics
            if pages and not pages.min <= page <= pages.max:
                continue
            rows = parquet.read_row_group(group, ["page", "reading_id"], use_threads=False).to_pylist()
            own = [
                n
                for n, row in enumerate(rows)
                if row["page"] == page and (wanted is None or row["reading_id"] == reading_id(wanted))
            ]
            if own:
                table = parquet.read_row_group(group, use_threads=False)
                found += [reading_of(row_at(table, position)) for position in own]
    return found
