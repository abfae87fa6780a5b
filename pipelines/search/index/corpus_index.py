"""The indexes of the whole corpus. They catch up when they are asked, outlive the process, and mend themselves."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from cluster.errors import PeciaError
from pipelines.search.index.cache_slots import Slot
from pipelines.search.index.passage_index import PassageIndex
from pipelines.search.index.rebuild import Rebuild, Traffic
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import StoreError
from pipelines.store.catalogue import Catalogue
from pipelines.store.catalogue_view import CatalogueView, copy_of
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState

SAVE_INTERVAL_S = 30.0  # What came after the last save is indexed again after a kill.

Result = TypeVar("Result")

_log = logging.getLogger(__name__)


class CorpusIndex:
    """Deleting a document from an index only hides its text, so after a removal the index is built anew.

    With `in_background`, questions do not wait for that. The owner must then call `use` every few seconds.
    """

    def __init__(self, catalogue_view: CatalogueView, in_background: bool = False) -> None:
        self.traffic = Traffic()
        self._in_background = in_background
        self._rebuild: Rebuild | None = None
        self._catalogue_view = catalogue_view
        self._lock = threading.Lock()
        self._open: tuple[Slot, PassageIndex] | None = None
        self._embedder = catalogue_view.embedder
        self._due: dict[str, None] = {}  # An ordered set of documents that may have changed.
        self._unsaved, self._saved_at = False, 0.0
        self._written = False  # If so, tantivy may have merged files since the last save.
        self._tainted = False  # It has held a document that is now removed.
        self._catalogue: Catalogue | None = None
        self.lost: frozenset[str] = frozenset()  # Documents that cannot be searched, since their files are damaged.

    def use(self, work: Callable[[PassageIndex], Result]) -> Result:
        """Runs `work` alone on the index, when it holds all that was committed before this call."""
        with self._lock:
            try:
                return work(self._caught_up(inherit=True))
            except BaseException as error:
                self._discard(error)
                _log.warning("rebuilding the search indexes of %s: %s", self._catalogue_view.storage.location, error)
            try:
                return work(self._caught_up(inherit=False))
            except BaseException as error:
                self._discard(error)
                raise StoreError(
                    f"cannot build the search indexes of {self._catalogue_view.storage.location}: {error}"
                ) from error

    def await_rebuild(self, timeout_s: float) -> None:
        if rebuild := self._rebuild:
            rebuild.wait(timeout_s)

    def close(self) -> None:
        with self._lock:
            if self._tainted:
                self._abandon()
            if self._open:
                (slot, index), self._open = self._open, None
                with suppress(OSError, ValueError):  # It is only a cache, and someone may have deleted it.
                    index.keywords.close()
                    if index.nearest.finish_merge() or self._written:
                        slot.save(index.saved())
                slot.release()

    def _caught_up(self, inherit: bool) -> PassageIndex:
        with self._catalogue_view.now():
            embedder = self._catalogue_view.embedder
        if self._open and embedder != self._embedder:
            self._abandon()
        self._embedder = embedder
        if self._rebuild and self._rebuild.done.is_set():
            self._take_rebuilt(self._rebuild)
        slot, index = self._open = self._open or self._opened(inherit)
        while not self._update(index):
            pass
        if self._tainted and not self._in_background:
            self._abandon()
            return self._caught_up(inherit=False)
        if self._catalogue_view.embedder != embedder:
            return self._caught_up(inherit)
        index.keywords.commit()
        merged = index.nearest.merge()
        if self._tainted:
            self._rebuild = self._rebuild or Rebuild(
                self._catalogue_view, *self._new_index(), self.traffic, self._catch_up
            )
        elif merged or (self._unsaved and time.monotonic() >= self._saved_at + SAVE_INTERVAL_S):
            slot.save(index.saved())
            self._unsaved, self._saved_at = False, time.monotonic()
        return index

    def _catch_up(self) -> None:
        with suppress(PeciaError):  # The next question will meet the same error.
            self.use(lambda _: None)

    def _take_rebuilt(self, rebuild: Rebuild) -> None:
        if rebuild.error:
            self._abandon()
            raise rebuild.error
        self._rebuild = None
        self._abandon()
        self._open, self._due = (rebuild.slot, rebuild.index), self._due | rebuild.due
        self._unsaved, self._saved_at = True, -SAVE_INTERVAL_S

    def _opened(self, inherit: bool) -> tuple[Slot, PassageIndex]:
        self._catalogue, self._unsaved, self._saved_at = None, True, -SAVE_INTERVAL_S
        return self._new_index(inherit)

    def _new_index(self, inherit: bool = False) -> tuple[Slot, PassageIndex]:
        storage = self._catalogue_view.storage
        slot = Slot(storage.local_cache, self._embedder.model_dump_json(), self_purging=self._in_background)
        try:
            return slot, PassageIndex(Contents(storage), slot.folder, slot.inherit() if inherit else None)
        except BaseException:
            slot.release(keep=False)
            raise

    def _update(self, index: PassageIndex) -> bool:
        """False if some document moved meanwhile, and has to be taken again."""
        with self._catalogue_view.now() as catalogue:
            if catalogue is not self._catalogue:  # A new one, after a recovery, may even lack some documents.
                self._catalogue, self._due = catalogue, dict.fromkeys([*index.doc_ids, *catalogue.documents])
            segment, self._due = self._catalogue_view.segment, self._due | catalogue.changed
            catalogue.changed.clear()
            found = {doc_id: catalogue.documents.get(doc_id) for doc_id in self._due}
            removed = {doc_id for doc_id, one in found.items() if one and one.removed}
            documents = {doc_id: copy_of(one) if one and one.current else None for doc_id, one in found.items()}
        if self._rebuild:
            self._rebuild.due.update(self._due)
        for doc_id in removed:
            if index.has_held(doc_id):
                self._tainted = True
            else:
                del documents[doc_id]
        if self._tainted and not self._in_background:
            return True
        missing = [doc_id for doc_id, document in documents.items() if not self._take(index, doc_id, document)]
        self._due = dict.fromkeys(missing)  # Tried again with each question, so that a repair is noticed.
        if missing and self._catalogue_view.moved_since(segment):
            with self._catalogue_view.now() as catalogue:
                if any(doc_id in catalogue.changed for doc_id in missing):
                    return False
        self.lost = frozenset(missing)
        return True

    def _take(self, index: PassageIndex, doc_id: str, document: DocumentState | None) -> bool:
        try:
            if index.update(document) if document else index.drop(doc_id):
                self._unsaved = self._written = True
        except OutdatedError:
            return False
        return True

    def _discard(self, error: BaseException) -> None:
        """Gives up the index, and raises `error` again unless the index may be its cause."""
        if isinstance(error, PeciaError):
            raise error
        # Tantivy panics on some damage, and a Rust panic is no Exception.
        damage = isinstance(error, OSError | ValueError | RuntimeError) or type(error).__name__ == "PanicException"
        self._abandon(keep=not damage)
        if not damage:
            raise error

    def _abandon(self, keep: bool = False) -> None:
        keep, self._tainted = keep and not self._tainted, False
        if rebuild := self._rebuild:
            self._rebuild = None
            rebuild.abandon()
        if self._open:
            (slot, index), self._open = self._open, None
            with suppress(ValueError):
                index.keywords.close()
            slot.release(keep)
