"""A few facts about each page of a document. They are much quicker to fetch than its readings, with their boxes."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from pipelines.layout.markdown import to_text
from pipelines.store.contents import Contents
from pipelines.store.state import SEALED, DocumentState
from pipelines.store.tables.keys import table_key
from pipelines.store.tables.rows import reading_id


class Outline(NamedTuple):
    """Its fields are columns of `pages`."""

    page: int
    text: str
    language: str | None
    error: str | None
    read_at: datetime
    replaces: str | None


def outlines(contents: Contents, document: DocumentState) -> Iterator[Outline]:
    """Of the pages that have a reading, in no order."""
    pages = [(number, page) for number, page in enumerate(document.pages, 1) if page.reading]
    sealed = {number for number, page in pages if page.segment == SEALED}
    for table in contents.row_groups("pages", document.doc_id, columns=Outline._fields) if sealed else ():
        yield from (Outline(**row) for row in table.to_pylist() if row["page"] in sealed)
    for number, page in pages:
        if number not in sealed:
            one = contents.logged_reading(page.segment, page.reading)
            replaces = reading_id(one.replaces) if one.replaces else None
            yield Outline(number, to_text(one.content.blocks), one.content.language, one.error, one.at, replaces)


def has_reading_before(contents: Contents, document: DocumentState, time: datetime) -> bool:
    """Among those that are sealed or have been replaced."""
    names = [name for name in ("pages", "history") if contents.storage.exists(table_key(name, document.doc_id))]
    tables = (table for name in names for table in contents.row_groups(name, document.doc_id, columns=["read_at"]))
    sealed = (at for table in tables for at in table["read_at"].to_pylist())
    logged = (contents.logged_reading(*place).at for place in document.superseded)
    return any(at < time for at in chain(sealed, logged))
