"""The one process that appends to a corpus's journal."""

from collections.abc import Sequence
from typing import Self

from pipelines.store.events import Entry
from pipelines.store.follower import Follower
from pipelines.store.header import FOLDERS
from pipelines.store.storage import Storage, StoreError
from pipelines.store.tables import write_empty_tables

# A snapshot costs as much as the corpus is large, so it waits for as many events as there are pages, or this many.
LEAST_EVENTS_PER_SNAPSHOT = 2000


class Writer:
    def __init__(self, storage: Storage) -> None:
        self._lock = storage.lock()
        try:
            follower = Follower(storage)
            self._journal, self._segment, self.catalogue = follower.journal, follower.segment, follower.catalogue
            if max(self._journal.segments(), default=0) > self._segment:
                raise StoreError(f"segment {self._segment + 1} is missing from the journal of {storage.root}")
            for folder in set(FOLDERS) - {"jobs", "cache"}:  # Others write in those two.
                storage.sweep(folder)
            write_empty_tables(storage)
        except BaseException:
            self._lock.release()
            raise
        self._events_since_snapshot = 0
        self._fault: StoreError | None = None

    def commit(self, entries: Sequence[Entry]) -> list[bool]:
        """Says which entries were taken. Those are durable when this returns."""
        if self._fault:
            raise self._fault
        taken = [self.catalogue.apply(entry.event, self._segment + 1) for entry in entries]
        if not any(taken):
            return taken
        try:
            self._journal.append(self._segment + 1, [entry for entry, ok in zip(entries, taken, strict=True) if ok])
        except StoreError as error:
            self._fault = error  # The catalogue is now ahead of the journal, so nothing more may come from it.
            raise
        self._segment += 1
        self._events_since_snapshot += sum(taken)
        if self._events_since_snapshot >= max(LEAST_EVENTS_PER_SNAPSHOT, self.catalogue.whole.tally.total()):
            self.checkpoint()
        return taken

    def checkpoint(self) -> None:
        """Write a snapshot, and delete the segments that nothing needs any more."""
        if self._segment > self._journal.horizon():
            self._journal.save(self._segment, self.catalogue)
        self._events_since_snapshot = 0
        unsealed = (document for document in self.catalogue.documents.values() if not document.sealed)
        needed = {segment for document in unsealed for segment in document.segments()}
        for segment in set(self._journal.segments()) - needed:
            self._journal.delete(segment)

    def close(self) -> None:
        try:
            if not self._fault:
                self.checkpoint()
        finally:
            self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
