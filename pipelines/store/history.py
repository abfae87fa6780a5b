"""Finds a page's readings, present and past, without loading those of the whole document."""

from pipelines.model.reading import Reading
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState
from pipelines.store.tables.keys import table_key
from pipelines.store.tables.rows import reading_id, reading_of
from pipelines.store.tables.schemas import open_parquet, unless_unreadable
from pipelines.store.tables.shelf import shelved_key


def reading_by_id(contents: Contents, document: DocumentState, page: int, wanted: int) -> Reading | None:
    if wanted == document.pages[page - 1].reading:
        return contents.readings(document, [page])[0] if wanted else None
    for segment, superseded in document.superseded:
        if superseded == wanted and (reading := contents.logged_reading(segment, wanted)).page == page:
            return reading
    # Sealing writes the history before it replaces the pages, so in this order no reading slips between the two.
    keys = [table_key("pages", document.doc_id), table_key("history", document.doc_id)]
    for key in (*keys, *map(shelved_key, keys if document.shelved else ())):
        if contents.storage.exists(key) and (sealed := _sealed_reading(contents.storage, key, page, wanted)):
            return sealed
    return None


def machine_reading(contents: Contents, document: DocumentState, correction: Reading) -> Reading | None:
    """The reading that a run of corrections started from."""
    reading: Reading | None = correction
    while reading and reading.corrected_by is not None:
        reading = reading_by_id(contents, document, reading.page, reading.corrects or 0)
    return reading


def _sealed_reading(storage: Storage, key: str, page: int, wanted: int) -> Reading | None:
    damage = OutdatedError(f"{key} is missing or damaged; `pecia verify` says more")
    with unless_unreadable(lambda: damage), storage.open(key) as file:
        parquet = open_parquet(file)
        column = parquet.schema.names.index("page")
        for group in range(parquet.num_row_groups):
            pages = parquet.metadata.row_group(group).column(column).statistics
            if pages and not pages.min <= page <= pages.max:
                continue
            ids = parquet.read_row_group(group, ["reading_id"], use_threads=False)["reading_id"].to_pylist()
            if reading_id(wanted) in ids:
                row = parquet.read_row_group(group, use_threads=False).slice(ids.index(reading_id(wanted)), 1)
                return reading_of(row.to_pylist()[0]) if row["page"][0].as_py() == page else None
    return None
