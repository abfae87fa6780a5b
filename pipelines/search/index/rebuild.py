"""Builds a corpus's indexes anew in a thread, while questions go on using the old ones."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pipelines.search.index.cache_slots import Slot
from pipelines.search.index.passage_index import PassageIndex
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import CatalogueView

# It would take the interpreter from questions, so it waits for a pause in them. If none comes, it takes a short turn.
MOST_WAIT_S, TURN_S = 0.5, 0.1


class Traffic:
    """Whether any question is being answered."""

    def __init__(self) -> None:
        self._questions, self._changed = 0, threading.Condition()

    @contextmanager
    def question(self) -> Iterator[None]:
        with self._changed:
            self._questions += 1
        try:
            yield
        finally:
            with self._changed:
                self._questions -= 1
                self._changed.notify_all()

    def wait_for_pause(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._questions, timeout_s)


class Rebuild:
    """Once `done`, it has an `error`, or else `index` lacks only the documents in `due`."""

    def __init__(
        self, view: CatalogueView, slot: Slot, index: PassageIndex, traffic: Traffic, when_done: Callable[[], object]
    ) -> None:
        self.slot, self.index = slot, index
        self.due: dict[str, None] = {}  # An ordered set. Its owner adds those that change meanwhile.
        self.error: BaseException | None = None
        self.done = threading.Event()
        self._view, self._traffic, self._when_done = view, traffic, when_done
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="rebuild-indexes", daemon=True)
        self._thread.start()

    def wait(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def abandon(self) -> None:
        self._stopped = True
        self.done.wait()
        self.slot.release(keep=False)

    def _run(self) -> None:
        try:
            self._build()
        except BaseException as error:  # A Rust panic is no Exception.
            self.error = error
        self.done.set()
        if not self._stopped:
            self._when_done()

    def _build(self) -> None:
        with self._view.now() as catalogue:
            doc_ids = list(catalogue.whole.doc_ids)
        turn_ends = 0.0
        for doc_id in doc_ids:
            if time.monotonic() > turn_ends and not self._traffic.wait_for_pause(MOST_WAIT_S):
                turn_ends = time.monotonic() + TURN_S
            if self._stopped:
                break
            try:
                if document := self._view.current_document(doc_id):
                    self.index.update(document)
            except OutdatedError:
                self.due[doc_id] = None
        self.index.keywords.commit()
        self.index.keywords.close()
        self.index.nearest.merge(wait=True)
