"""What an indexer is asked to do, and what it replies."""

from typing import NamedTuple

from pipelines.store.contents import OutdatedError
from pipelines.store.events import Entry
from pipelines.store.state import DocumentState, PageState


class Task(NamedTuple):
    """Some pages of a document to embed or, with none, the document to seal."""

    doc_id: str
    version: int
    pages: dict[int, PageState]
    to_seal: DocumentState | None = None  # Only then is all of it sent, which is megabytes for a long one.


Outcome = list[Entry] | OutdatedError
