"""What the runs on one corpus share: who has which page in hand, and what has been asked about. It needs no Ray."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pipelines.indexing.queue import IndexQueue
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.committer import Committer

if TYPE_CHECKING:
    from pipelines.flow.run_tracker import RunTracker

HINTS_KEPT = 100


class WorkTracker:
    """With no `index_queue`, nothing is embedded or sealed, and a run is over once it has read its pages."""

    def __init__(
        self, committer: Committer, index_queue: IndexQueue | None = None, storage: Storage | None = None
    ) -> None:
        self.committer, self.index_queue, self.storage = committer, index_queue, storage
        self.runs: dict[str, RunTracker] = {}
        self.claims: dict[tuple[str, int], tuple[str, int]] = {}  # The run and dispatcher that have each page.
        self.recent_hints: deque[tuple[str, tuple[int, ...]]] = deque(maxlen=HINTS_KEPT)  # For a run that is starting.

    @property
    def is_reading(self) -> bool:
        return any(run.is_reading for run in self.runs.values())

    def runs_on(self, doc_id: str) -> Iterator["RunTracker"]:
        return (run for run in self.runs.values() if doc_id in run.counter.doc_ids)

    def release_claims(self, run_id: str, dispatcher: int | None = None) -> None:
        """Those of one dispatcher, or else of the whole run."""
        for page, (holder, number) in list(self.claims.items()):
            if holder == run_id and dispatcher in (None, number):
                del self.claims[page]
        self.committer.changed.notify()

    def hurry(self, catalogue: Catalogue, key: str, hits: tuple[int, ...]) -> None:
        """Somebody has asked about this source, so it is read and embedded first."""
        self.recent_hints.append((key, hits))
        doc_id = state.doc_id if (state := catalogue.sources.get(key)) else None
        for run in self.runs.values():
            run.steering.ask(run.source_of.get(doc_id or "", key), hits)
        self.committer.changed.notify()

    def hurried_documents(self, catalogue: Catalogue) -> list[str]:
        """Those that are not sealed yet, in the order asked."""
        keys = (key for run in self.runs.values() for key in run.steering.keys if key in catalogue.sources)
        doc_ids = filter(None, (catalogue.sources[key].doc_id for key in keys))
        return [doc_id for doc_id in doc_ids if not catalogue.documents[doc_id].sealed]
