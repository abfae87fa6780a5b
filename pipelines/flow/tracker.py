"""What the jobs on one catalogue have to do, and who is doing which page. It needs no Ray."""

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from sys import intern
from typing import NamedTuple

import msgspec

from cluster.errors import PeciaError
from cluster.settings import VISION_LANES, CandidateSettings, Lane, Pool
from pipelines.flow.steering import PriorityHint, Steering
from pipelines.model.source import Inspection
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.shards import Shard
from pipelines.pages.transitions import lane_for, model_for_scans
from pipelines.sources.files import DiscoveredSource
from pipelines.store.catalogue import Catalogue, PageCounter
from pipelines.store.coverage import Progress, coverage_of, lane_statuses
from pipelines.store.events import Attempted, Entry, Event, Read, Routed
from pipelines.store.source_listing import listing_entries, moving_entries
from pipelines.store.state import DocumentState, PageState

# A reader asks for news twice a second. One that has not for this long is dead, and its pages are free.
READER_SILENCE_S = 15
QUESTIONS_KEPT = 100
AWAY_S = 8  # A job says again and again that its sources are away, for as long as they are.


class JobEndedError(PeciaError):
    def __init__(self, message: str = "the job was stopped, or taken for dead") -> None:
        super().__init__(message)


class JobCancelledError(JobEndedError):
    pass


class JobOptions(NamedTuple):
    pending: PendingWork
    apps: dict[Pool, str]
    trial: CandidateSettings
    ocr_allowance: float = math.inf  # So many scans may wait for OCR while a vision lane is idle.


class Claim(NamedTuple):
    doc_id: str
    page: int
    known: PageState


class News(NamedTuple):
    questions: list[PriorityHint]  # Those that fall to the reader that asked.
    shares: dict[Pool, float]  # Of each lane's slots. A lane that is not named is all this job's.
    lanes: tuple[Lane, ...]  # Those that the job still has.
    ocr_overflow: int  # Scans that wait for OCR, beyond the allowance.


@dataclass
class _TrackedJob:
    options: JobOptions
    steering: Steering
    files_waiting: set[str] = field(default_factory=set)
    counter: PageCounter = field(default_factory=PageCounter)
    read_from: dict[str, str] = field(default_factory=dict)  # The source chosen for each document.
    shares: dict[Pool, float] = field(default_factory=dict)
    readers: dict[str, float] = field(default_factory=dict)  # When each was last heard.
    away: tuple[str, float] = ("", -math.inf)
    scans: deque[Shard] = field(default_factory=deque)  # Surveyed, and not yet handed out for reading ahead.
    notices: dict[str, None] = field(default_factory=dict)  # An ordered set.

    @property
    def ocr_overflow(self) -> int:
        waiting = lane_statuses(self.counter.tally, {})["ocr"].bound_for_model
        return int(max(0, waiting - self.options.ocr_allowance))

    @property
    def waiting_for(self) -> str | None:
        message, heard = self.away
        return message if time.monotonic() - heard < AWAY_S else None


class WorkTracker(ABC):
    def __init__(self) -> None:
        self._jobs: dict[str, _TrackedJob] = {}
        self._claims: dict[tuple[str, int], tuple[str, str]] = {}  # The job and reader that have each page in hand.
        self._asked: deque[tuple[str, tuple[int, ...]]] = deque(maxlen=QUESTIONS_KEPT)  # For a job that is starting.

    @property
    @abstractmethod
    def _catalogue(self) -> Catalogue: ...

    @abstractmethod
    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        """Says which entries were taken. The others were repeats, or overtaken."""

    async def begin(self, job_id: str, found: Sequence[DiscoveredSource], options: JobOptions) -> set[str]:
        """Returns the keys of the sources that need work."""
        job = self._jobs[job_id] = _TrackedJob(options, Steering(found))
        self._catalogue.counters[job_id] = job.counter
        for key, hits in self._asked:
            job.steering.ask(key, hits)
        await self.commit(listing_entries(self._catalogue, found))
        for key in (intern(one.source.key) for one in found):
            if options.pending.needs_work(self._catalogue, key):
                job.files_waiting.add(key)
            elif doc_id := self._catalogue.sources[key].doc_id:
                self._catalogue.include(job.counter, self._catalogue.documents[doc_id])
        return job.files_waiting

    async def end(self, job_id: str) -> None:
        if self._jobs.pop(job_id, None):
            del self._catalogue.counters[job_id]
            self._claims = {page: holder for page, holder in self._claims.items() if holder[0] != job_id}

    async def needs_opening(self, job_id: str, key: str) -> bool:
        return key in self._catalogue.sources and self._job(job_id).options.pending.needs_opening(self._catalogue, key)

    async def enrol(self, job_id: str, found: DiscoveredSource) -> tuple[Inspection, dict[int, PageState]] | None:
        """A source's document and its unsettled pages. None if it has none, or an equal file stands for it."""
        job, key = self._job(job_id), intern(found.source.key)
        if key in self._catalogue.sources:  # Another job may have found it gone.
            await self.commit(moving_entries(self._catalogue, found))
        doc_id = state.doc_id if (state := self._catalogue.sources.get(key)) else None
        if doc_id is None or job.read_from.setdefault(doc_id, key) != key:
            job.files_waiting.discard(key)
            return None
        document = self._catalogue.documents[doc_id]
        if doc_id not in job.counter.doc_ids:
            others = {lane for other in self._jobs_on(doc_id) for lane in other.options.apps}
            await self.commit(job.options.pending.rerouting(document, spared=others))
            self._catalogue.include(job.counter, document)
        job.files_waiting.discard(key)
        return document.inspection, {number: page for number, page in enumerate(document.pages, 1) if not page.settled}

    async def surveyed(self, entries: Sequence[Entry]) -> None:
        """A page that this job has no lane for is left to any other that has one, and does not fail."""
        await self.commit([entry for entry in entries if not self._is_anothers(entry.event)])

    async def waiting(self, doc_id: str, pages: Sequence[int]) -> dict[int, PageState]:
        """Those of the pages for which a lane is due."""
        return {page: state for page in pages if (state := self._state(doc_id, page)).due}

    async def claim(self, job_id: str, reader: str, claims: Sequence[Claim]) -> list[PageState | None]:
        """Each page's state, or None while another has it. If that is still `known`, the page is now the caller's."""
        self._job(job_id).readers[reader] = time.monotonic()
        return [self._claim((job_id, reader), *claim) for claim in claims]

    async def advance(self, entries: Sequence[Entry]) -> list[PageState]:
        """Commits an entry about each page, lets go of the pages, and says where that leaves them."""
        await self.commit([self._for_every_job(entry) for entry in entries])
        states = []
        for event, _ in entries:
            assert isinstance(event, Read | Routed | Attempted)
            self._claims.pop((event.doc_id, event.page), None)
            states.append(self._state(event.doc_id, event.page))
        return states

    async def news(self, job_id: str, reader: str) -> News:
        job = self._job(job_id)
        job.readers[reader] = time.monotonic()
        return News(job.steering.take(), job.shares, job.options.pending.lanes, job.ocr_overflow)

    async def add_scans(self, job_id: str, shards: Sequence[Shard]) -> None:
        """The survey says which shards have pages for OCR, long before the dataset brings them to a reader."""
        self._job(job_id).scans.extend(shards)

    async def take_scans(self, job_id: str, pages: int) -> list[tuple[Shard, dict[int, PageState]]]:
        """The next shards with their pages that still wait for OCR: about so many, or all that are left."""
        scans, taken = self._job(job_id).scans, []
        while scans and pages > 0:
            shard = scans.popleft()
            waiting = await self.waiting(shard.doc_id, shard.pages)
            if states := {page: state for page, state in waiting.items() if state.due == "ocr"}:
                taken.append((shard, states))
                pages -= len(states)
        return taken

    async def give_up_lane(self, job_id: str, lane: Lane, notice: str) -> None:
        """The job goes on without it. Readers hear of that in the news, and send its pages elsewhere."""
        job = self._job(job_id)
        pending = replace(
            job.options.pending, lanes=tuple(other for other in job.options.pending.lanes if other != lane)
        )
        apps = {pool: app for pool, app in job.options.apps.items() if pool != lane}
        job.options = job.options._replace(pending=pending, apps=apps)
        await self.notify(job_id, notice)

    async def notify(self, job_id: str, notice: str) -> None:
        """For the job's user, who is told once."""
        self._job(job_id).notices[notice] = None

    async def allot(self, job_id: str, shares: dict[Pool, float]) -> None:
        if job_id in self._jobs:
            self._jobs[job_id].shares = shares

    async def sources_away(self, job_id: str, message: str) -> None:
        self._job(job_id).away = (message, time.monotonic())

    async def progress(self, job_id: str, read_all: bool = False) -> Progress:
        job = self._job(job_id)
        coverage = coverage_of(job.counter.tally, len(job.files_waiting))
        sealed = read_all and not any(_needs_indexing(self._catalogue.documents[id_]) for id_ in job.counter.doc_ids)
        return Progress(coverage, lane_statuses(job.counter.tally, {}), sealed, job.waiting_for, tuple(job.notices))

    async def backlog(self) -> dict[str, int]:
        """Waiting pages, by the Serve application that they wait for. Those that cannot be had hold no GPU."""
        backlog: dict[str, int] = {}
        for job in (job for job in self._jobs.values() if not job.waiting_for):
            lanes, trial = lane_statuses(job.counter.tally, {}), job.options.trial
            for pool, app in job.options.apps.items():
                lane, share = (trial.lane, trial.share) if pool == "candidate" else (pool, 1)
                backlog[app] = backlog.get(app, 0) + math.ceil(share * lanes[lane].waiting)
            # Replicas start for the scans that OCR will be long in reaching, since those may skip it.
            if (model := model_for_scans(job.options.pending.lanes)) and (overflow := job.ocr_overflow):
                backlog[job.options.apps[model]] += overflow
        return backlog

    @property
    def is_reading(self) -> bool:
        return any(
            job.files_waiting or any(lane.waiting for lane in lane_statuses(job.counter.tally, {}).values())
            for job in self._jobs.values()
            if not job.waiting_for
        )

    def _jobs_on(self, doc_id: str) -> list[_TrackedJob]:
        return [job for job in self._jobs.values() if doc_id in job.counter.doc_ids]

    def _lanes_for(self, event: Read) -> list[Lane | None]:
        """Where each job that has the page would send it."""
        return [lane_for(event.route, job.options.pending.lanes) for job in self._jobs_on(event.doc_id)]

    def _is_anothers(self, event: Event) -> bool:
        return isinstance(event, Read) and event.error_code == "no_lane" and any(self._lanes_for(event))

    def _for_every_job(self, entry: Entry) -> Entry:
        """A scan goes on from OCR to another job's model, though the job that read it has none."""
        event = entry.event
        if not isinstance(event, Read) or event.due or event.lane != "ocr":
            return entry
        if not self._state(event.doc_id, event.page).bound_for_model:
            return entry
        due = next((lane for lane in self._lanes_for(event) if lane in VISION_LANES), None)
        return Entry(msgspec.structs.replace(event, due=due), entry.body)

    def _claim(self, claimant: tuple[str, str], doc_id: str, page: int, known: PageState) -> PageState | None:
        if (state := self._state(doc_id, page)) != known:
            return state
        holder = self._claims.get((doc_id, page))
        if holder and time.monotonic() - self._jobs[holder[0]].readers[holder[1]] < READER_SILENCE_S:
            return None
        self._claims[doc_id, page] = claimant
        return state

    def _steer(self, key: str, hits: tuple[int, ...]) -> None:
        self._asked.append((key, hits))
        for job in self._jobs.values():
            doc_id = state.doc_id if (state := self._catalogue.sources.get(key)) else None
            job.steering.ask(job.read_from.get(doc_id or "", key), hits)

    def _asked_about(self) -> list[str]:
        """The documents that are not sealed yet, in the order asked."""
        sources, documents = self._catalogue.sources, self._catalogue.documents
        keys = (key for job in self._jobs.values() for key in job.steering.keys if key in sources)
        return [doc_id for key in keys if (doc_id := sources[key].doc_id) and not documents[doc_id].sealed]

    def _job(self, job_id: str) -> _TrackedJob:
        if job_id not in self._jobs:
            raise JobEndedError
        return self._jobs[job_id]

    def _state(self, doc_id: str, page: int) -> PageState:
        states = self._catalogue.documents[doc_id].pages
        return states[page - 1] if page <= len(states) else PageState()  # A removed document has no pages.


def _needs_indexing(document: DocumentState) -> bool:
    """Pages that another job has since sent to another lane are that job's to finish."""
    return not document.sealed and (document.ready_to_seal or any(page.unembedded for page in document.pages))
