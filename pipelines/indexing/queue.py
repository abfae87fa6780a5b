"""Which pages are due to be embedded and which documents to be sealed, and which of those an indexer has in hand."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from pipelines.indexing.tasks import IndexOutcome, IndexTask
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue import Catalogue
from pipelines.store.catalogue_view import copy_of
from pipelines.store.events import Entry
from pipelines.store.state import DocumentState


class IndexQueue:
    """There is one beside a corpus's writer, so that no two indexers seal one document at once.

    `take` some tasks, commit the `entries_of` their outcomes, and then `release` them.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self.first: Sequence[str] = ()  # Documents to take before the others, the last of them first.
        self._catalogue = catalogue
        self._embedding: set[tuple[str, int]] = set()
        self._sealing: set[str] = set()
        self._damaged: dict[str, tuple[int, OutdatedError]] = {}  # With the version that could not be indexed.

    @property
    def idle(self) -> bool:
        return not (self._catalogue.changed or self._embedding or self._sealing)

    def take(self, most_pages: int) -> list[IndexTask]:
        """A document to seal counts as one page."""
        tasks: list[IndexTask] = []
        for document in self._changed():
            if task := self._task_for(document, most_pages - size_of(tasks)):
                tasks.append(task)
            if size_of(tasks) == most_pages:
                break
        return tasks

    def entries_of(self, tasks: Sequence[IndexTask], outcomes: Sequence[IndexOutcome]) -> list[Entry]:
        """A document whose files could not be read is set aside until it changes, as by a repair."""
        entries = []
        for task, outcome in zip(tasks, outcomes, strict=True):
            if isinstance(outcome, OutdatedError):
                self._damaged[task.doc_id] = task.version, outcome
            else:
                entries += outcome
        return entries

    def release(self, tasks: Sequence[IndexTask]) -> None:
        for task in tasks:
            self._embedding -= {(task.doc_id, page) for page in task.pages}
            if task.to_seal:
                self._sealing.remove(task.doc_id)
            self._catalogue.changed[task.doc_id] = None

    def damage_in(self, doc_ids: Collection[str]) -> OutdatedError | None:
        """Why one of these documents cannot be finished."""
        for doc_id, (_, error) in self._damaged.items():
            if doc_id in doc_ids and self._is_damaged(self._catalogue.documents[doc_id]):
                return error
        return None

    def _is_damaged(self, document: DocumentState) -> bool:
        return document.doc_id in self._damaged and self._damaged[document.doc_id][0] == document.version

    def _task_for(self, document: DocumentState, most_pages: int) -> IndexTask | None:
        doc_id = document.doc_id
        if document.sealed or doc_id in self._sealing or self._is_damaged(document):
            return None
        due = ((n, page) for n, page in enumerate(document.pages, 1) if page.unembedded)
        free = ((n, page) for n, page in due if (doc_id, n) not in self._embedding)
        if pages := dict(islice(free, most_pages)):
            self._embedding |= {(doc_id, page) for page in pages}
            return IndexTask(doc_id, document.version, pages)
        if document.ready_to_seal:
            self._sealing.add(doc_id)
            return IndexTask(doc_id, document.version, {}, copy_of(document))
        return None

    def _changed(self) -> Iterator[DocumentState]:
        """A document is struck off when the caller comes back for the next."""
        changed = self._catalogue.changed
        while changed:
            doc_id = next((doc_id for doc_id in reversed(self.first) if doc_id in changed), None)
            doc_id = doc_id or next(iter(changed))
            yield self._catalogue.documents[doc_id]
            del changed[doc_id]


def size_of(tasks: Sequence[IndexTask]) -> int:
    return sum(len(task.pages) or 1 for task in tasks)
