"""The one process that appends to a corpus's journal."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from cluster.errors import PeciaError
from pipelines.storage import search_cache
from pipelines.storage.extraction_cache import ExtractionCache
from pipelines.storage.header import EARLIER_VERSIONS, SEALED_FOLDERS, WRITERS_FOLDERS
from pipelines.storage.storage import DamagedError, Storage, StoreError
from pipelines.store.events import Embedded, Entry, Opened, Read, Removed, Tried
from pipelines.store.repair.recovery import Mended, checked_follower, recover
from pipelines.store.tables.keys import sealed_ids
from pipelines.store.tables.schemas import write_empty_tables
from pipelines.store.tables.shelf import shelve

# A snapshot costs as much as the corpus is large, so it waits for as many events as that has parts, or this many.
LEAST_EVENTS_PER_SNAPSHOT = 2000
# At rest it comes sooner, since whoever opens the corpus next replays the events since.
LEAST_EVENTS_AT_REST, SHARE_AT_REST = 200, 1 / 32
SEGMENTS_FOR_FOLLOWERS = 32  # A follower that is no further behind need not load the snapshot.


class Writer:
    """Opening it recovers a damaged journal. `low_confidence` is for pages whose own verdict went with it."""

    def __init__(self, storage: Storage, low_confidence: float | None = None) -> None:
        self._storage, self._lock = storage, storage.lock()
        self.mended: list[Mended] = []
        self._events_since_snapshot = 0
        self._fault: StoreError | None = None
        self._left_as: tuple[int, list[int]] | None = None
        try:
            for folder in (
                *WRITERS_FOLDERS,
                *(f"{EARLIER_VERSIONS}/{one}" for one in SEALED_FOLDERS),
            ):  # First, since it may free a full disk.
                storage.sweep(folder)
            try:
                follower = checked_follower(storage)
            except DamagedError as error:
                self.mended = recover(storage, error, low_confidence)
                follower = checked_follower(storage)
            self._journal, self._segment, self.catalogue = follower.journal, follower.segment, follower.catalogue
            write_empty_tables(storage)
            self._shelve()
            if any(one.removed and not one.sealed for one in self.catalogue.documents.values()):
                self._scrub()  # The last writer may not have got so far.
        except BaseException:
            self._lock.release()
            raise

    @property
    def recovered(self) -> list[str]:
        """What was found damaged on opening and what was done about it, for a person."""
        return [f"{self._storage.location}/{one.key} {one.problem}; {one.remedy}" for one in self.mended]

    def commit(self, entries: Sequence[Entry]) -> list[bool]:
        """Says which entries were taken. Those are durable when this returns."""
        if self._fault:
            raise self._fault
        try:
            return self._commit(entries)
        except BaseException as error:  # Ctrl-C too.
            # The catalogue may be ahead of the journal, so nothing more may come from it, least of all a snapshot.
            self._fault = error if isinstance(error, StoreError) else StoreError(f"a commit was cut short: {error!r}")
            raise

    def _commit(self, entries: Sequence[Entry]) -> list[bool]:
        taken = [self.catalogue.apply(entry.event, self._segment + 1) for entry in entries]
        if not (kept := [entry for entry, ok in zip(entries, taken, strict=True) if ok]):
            return taken
        self._lock.check()
        self._journal.append(self._segment + 1, kept)
        self._lock.check()  # A successor who came meanwhile may not have seen the segment.
        self._segment += 1
        self._events_since_snapshot += len(kept)
        if any(isinstance(entry.event, Removed) for entry in kept):
            self._scrub()
        elif self._events_since_snapshot >= max(LEAST_EVENTS_PER_SNAPSHOT, self._parts):
            self.checkpoint(SEGMENTS_FOR_FOLLOWERS)
        return taken

    def checkpoint(self, keep: int = 0) -> None:
        """Write a snapshot, and delete the segments that nothing needs any more, but for the last `keep`."""
        self._lock.check()
        if self._segment > self._journal.horizon():
            self._journal.save(self._segment, self.catalogue)
        self._events_since_snapshot = 0
        spare = set(self._journal.segments()) - self.catalogue.segments()
        self._journal.delete([segment for segment in spare if segment <= self._segment - keep])

    def pause(self) -> None:
        """Lets go of the lock but keeps the catalogue, so that the next small change need not load it again."""
        try:
            if not self._fault:
                if self._events_since_snapshot >= max(LEAST_EVENTS_AT_REST, SHARE_AT_REST * self._parts):
                    self.checkpoint(SEGMENTS_FOR_FOLLOWERS)
                self._left_as = self._journal_now()
        finally:
            self._lock.release()

    def resume(self) -> bool:
        """Takes the lock again. False, without it, if the journal is no longer as it was left: open a new writer."""
        left_as, self._left_as = self._left_as, None
        if left_as is None:
            return False
        self._lock, resumed = self._storage.lock(), False
        try:
            with suppress(DamagedError):
                if self._journal_now() == left_as:
                    for segment in left_as[1][-1:]:  # The one that a crash of the machine would cut short.
                        self._journal.check(segment)
                    resumed = True
        finally:
            if not resumed:
                self._lock.release()
        return resumed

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

    @property
    def _parts(self) -> int:
        return self.catalogue.whole.tally.total() + len(self.catalogue.sources)

    def _journal_now(self) -> tuple[int, list[int]]:
        return self._journal.horizon(), self._journal.segments()

    def _shelve(self) -> None:
        """For the earlier versions that sealing will not move: those of earlier releases, and those left half read."""
        if earlier := {doc_id for doc_id, one in self.catalogue.documents.items() if one.shelved and not one.sources}:
            for doc_id in earlier & sealed_ids(self._storage):
                shelve(self._storage, doc_id)

    def _scrub(self) -> None:
        """Takes removed documents' text out of the files that they share with others. Sealing deletes their own."""
        search_cache.purge(self._storage.local_cache / search_cache.FOLDER)
        removed = {doc_id for doc_id, document in self.catalogue.documents.items() if document.removed}
        with suppress(PeciaError):  # The next extraction does it too, and says what is wrong.
            ExtractionCache(self._storage.local_cache).forget(removed)
        self.checkpoint(self._last_segments_free_of(removed))
        for segment in self.catalogue.segments():
            self._journal.scrub(segment, removed)

    def _last_segments_free_of(self, doc_ids: set[str]) -> int:
        """How many of the latest segments hold neither text nor metadata of these documents."""
        for count in range(SEGMENTS_FOR_FOLLOWERS):
            try:
                events = self._journal.events(self._segment - count)
            except FileNotFoundError:
                return count
            for event in events:
                if isinstance(event, Opened) and event.inspection.doc_id in doc_ids:
                    return count
                if isinstance(event, Read | Tried | Embedded) and event.doc_id in doc_ids:
                    return count
        return SEGMENTS_FOR_FOLLOWERS
