"""What an indexer is asked to do, and what it replies."""

from typing import NamedTuple, Protocol

from pipelines.storage.errors import OutdatedError
from pipelines.store.events import Entry
from pipelines.store.state import DocumentState, PageState


class IndexTask(NamedTuple):
    """Some pages of a document to embed or, with none, the document to seal."""

    doc_id: str
    version: int
    pages: dict[int, PageState]
    to_seal: DocumentState | None = None  # Only then is all of it sent, which is megabytes for a long one.


IndexOutcome = list[Entry] | OutdatedError  # The entries to commit, or why the document's files could not be read.


class IndexWorker(Protocol):
    async def index(self, tasks: list[IndexTask]) -> list[IndexOutcome]: ...
