"""What a run's driver, its survey and its dispatchers say to the corpus's writer, and hear from it."""

import math
from typing import NamedTuple

from cluster.errors import PeciaError
from cluster.settings import Lane, Pool
from pipelines.flow.steering import PriorityHint
from pipelines.model.source import Inspection
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.shards import Shard
from pipelines.sources.files import DiscoveredSource
from pipelines.store.state import PageState


class RunEndedError(PeciaError):
    """The writer does not know the run: it was stopped or taken for dead, or the writer has been restarted."""

    def __init__(self, message: str = "the corpus's writer no longer knows this job") -> None:
        super().__init__(message)


class JobCancelledError(PeciaError):
    def __init__(self, message: str = "the job was cancelled") -> None:
        super().__init__(message)


class JobOptions(NamedTuple):
    pending: PendingWork
    dispatchers: int = 1
    ocr_allowance: float = math.inf  # So many scans may wait for OCR while a vision lane is idle.


class Enrolment(NamedTuple):
    inspection: Inspection | None  # None if the source has no document, or an equal file stands for it.
    unsettled: dict[int, PageState]
    attached: list[DiscoveredSource]  # Those of its attached files that need work.


class Claim(NamedTuple):
    doc_id: str
    page: int
    known: PageState


class Capacity(NamedTuple):
    """Of the lanes, as the driver last learnt it."""

    replicas: dict[Pool, int]
    shares: dict[Pool, float]  # Of each lane's slots. A lane that is not named is all this run's.


class Conditions(NamedTuple):
    """What a dispatcher sizes its gates by."""

    capacity: Capacity
    lanes: tuple[Lane, ...]  # Those that the run still has.
    ocr_overflow: int  # Scans that wait for OCR, beyond the allowance.


class News(NamedTuple):
    conditions: Conditions
    shards: list[Shard]  # Those of this dispatcher that it has not had.
    hints: list[PriorityHint]
    no_more_shards: bool
