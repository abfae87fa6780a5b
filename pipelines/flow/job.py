"""What every actor of a job is given."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from cluster.placement.plan import Plan
from cluster.settings import Pool, Settings
from pipelines.flow.tracker import WorkTracker
from pipelines.model.reading import Reading
from pipelines.pages.steps import Steps
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents

SLOTS_PER_READER = 256
# A reader's work follows the rate of pages, which a replica with more slots than this hardly raises.
MOST_SLOTS_COUNTED = 32


class Readings(Protocol):
    def reading(self, doc_id: str, page: int, segment: int, reading: int) -> Reading: ...


@dataclass
class StoredReadings:
    """A corpus's, fetched by each reader for itself so that the one writer need not."""

    corpus: str
    patience_s: float

    def reading(self, doc_id: str, page: int, segment: int, reading: int) -> Reading:
        return self._contents.reading(doc_id, page, segment, reading)

    @cached_property
    def _contents(self) -> Contents:
        return Contents(Storage(self.corpus, self.patience_s))


@dataclass(frozen=True)
class Job:
    id: str
    tracker: WorkTracker
    readings: Readings
    plan: Plan
    steps: Steps
    apps: dict[Pool, str]  # The Serve application of each lane that has replicas.
    node_only: bool = False  # Its files are on this node alone.

    @property
    def settings(self) -> Settings:
        return self.steps.settings

    @property
    def slots(self) -> int:
        return sum(pool.max_replicas * pool.pages_in_flight for pool in self.plan.served.values())

    @property
    def readers(self) -> int:
        pools = self.plan.served.values()
        slots = sum(pool.max_replicas * min(pool.pages_in_flight, MOST_SLOTS_COUNTED) for pool in pools)
        return max(1, math.ceil(slots / SLOTS_PER_READER))
