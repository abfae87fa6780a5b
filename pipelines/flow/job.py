"""What every part of a run is given."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from cluster.placement.plan import Plan
from cluster.settings import Pool, Settings
from pipelines.flow.messages import JobOptions
from pipelines.flow.run_tracker import RunTracker
from pipelines.model.reading import Reading
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.steps import Steps
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents

SLOTS_PER_DISPATCHER = 256
# A dispatcher's work follows the rate of pages, which a replica with more slots than this hardly raises.
MOST_SLOTS_COUNTED = 32
# Scans for each of OCR's slots that may wait while a vision lane is idle: a minute's work for a core.
OCR_ROUNDS_ALLOWED = 20


class Readings(Protocol):
    def reading(self, doc_id: str, page: int, segment: int, reading: int) -> Reading: ...


@dataclass
class StoredReadings:
    """A corpus's, fetched by each dispatcher for itself so that the one writer need not."""

    corpus: str
    patience_s: float

    def reading(self, doc_id: str, page: int, segment: int, reading: int) -> Reading:
        return self._contents.reading(doc_id, page, segment, reading)

    def __reduce__(self) -> tuple[type["StoredReadings"], tuple[str, float]]:
        return type(self), (self.corpus, self.patience_s)  # Without the open storage.

    @cached_property
    def _contents(self) -> Contents:
        return Contents(Storage(self.corpus, self.patience_s))


@dataclass(frozen=True)
class Job:
    name: str
    tracker: RunTracker
    readings: Readings
    plan: Plan
    steps: Steps
    options: JobOptions
    node_only: bool = False  # Its files are on this node alone.
    apps: dict[Pool, str] = field(default_factory=dict)  # The Serve application of each lane, once deployed.

    def with_apps(self, apps: dict[Pool, str]) -> "Job":
        return replace(self, apps=apps)

    @property
    def settings(self) -> Settings:
        return self.steps.settings

    @property
    def slots(self) -> int:
        return sum(pool.max_replicas * pool.pages_in_flight for pool in self.plan.served.values())

    @property
    def dispatchers(self) -> int:
        return self.options.dispatchers


def job_options(plan: Plan, steps: Steps, upgrade: bool = False) -> JobOptions:
    pending = PendingWork(replace(steps.policy, upgrade=upgrade), has_passwords=bool(steps.passwords))
    return JobOptions(pending, _dispatchers(plan), _ocr_allowance(steps.settings, plan))


def _dispatchers(plan: Plan) -> int:
    slots = sum(pool.max_replicas * min(pool.pages_in_flight, MOST_SLOTS_COUNTED) for pool in plan.served.values())
    return max(1, math.ceil(slots / SLOTS_PER_DISPATCHER))


def _ocr_allowance(settings: Settings, plan: Plan) -> float:
    if settings.lanes.ocr.first or "ocr" not in plan.served:
        return math.inf
    return OCR_ROUNDS_ALLOWED * plan.served["ocr"].max_replicas * plan.served["ocr"].pages_in_flight
