"""One run of a job, as the corpus's writer tracks it. Its methods are the protocol between a run's parts.

    driver       begin, then next_progress again and again; set_capacity when replicas or shares change;
                 finish_survey and finish_reading as those end; end
    survey       for each source: needs_opening, enrol, commit_survey for each shard, and add_shards
    dispatcher   join, then next_news again and again; for each page and lane: claim, and advance

`next_progress` and `next_news` are long polls: each returns when it has something that its caller does not know.
Every call may be repeated, so a part that dies is simply started again. None of this needs Ray.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from sys import intern

import msgspec

from cluster.errors import PeciaError
from cluster.settings import VISION_LANES, Lane
from pipelines.flow.carry_over import carry_over
from pipelines.flow.messages import Capacity, Claim, Conditions, Enrolment, JobOptions, News, RunEndedError
from pipelines.flow.steering import Steering
from pipelines.flow.work_tracker import WorkTracker
from pipelines.pages.shards import Shard
from pipelines.pages.transitions import AfterReading, AfterSurvey, LanePolicy, next_lane
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.files import DiscoveredSource
from pipelines.store.catalogue import Catalogue, PageCounter
from pipelines.store.coverage import Progress, coverage_of, lane_statuses
from pipelines.store.events import Attempted, Entry, Event, Read, Routed
from pipelines.store.source_listing import attached_entries, listing_entries, moving_entries
from pipelines.store.state import DocumentState, PageState

PROGRESS_EVERY_S = 0.5  # At most, but for the end.
LONGEST_POLL_S = 5
AWAY_S = 8  # A run says again and again that its sources are away, for as long as they are.
SHARDS_PER_NEWS = 1000


class RunTracker:
    def __init__(
        self, work: WorkTracker, run_id: str, sources: Sequence[DiscoveredSource], options: JobOptions
    ) -> None:
        self.counter = PageCounter()
        self.steering = Steering(sources)
        self.source_of: dict[str, str] = {}  # For each document, the key of the source that it is read from.
        self._work, self._committer, self._id = work, work.committer, run_id
        self._pending, self._ocr_allowance = options.pending, options.ocr_allowance
        self._unopened: set[str] = set()  # Keys of the sources that the survey has yet to reach.
        self._shards: list[list[Shard]] = [[] for _ in range(options.dispatchers)]
        self._turns = cycle(self._shards)
        self._survey_finished = False
        self._unindexed: list[str] | None = None  # Once all is read: the documents not yet seen to be indexed.
        self._capacity = Capacity({}, {})
        self._away = ("", -math.inf)  # Why the sources cannot be had, and when that was last said.
        self._notices: dict[str, None] = {}  # An ordered set.
        self._ended: PeciaError | None = None

    @property
    def policy(self) -> LanePolicy:
        return self._pending.policy

    @property
    def is_reading(self) -> bool:
        has_work = self._unopened or any(lane.waiting for lane in lane_statuses(self.counter.tally, {}).values())
        return bool(has_work) and not self._waiting_for

    # For the driver.

    async def begin(self, sources: Sequence[DiscoveredSource]) -> set[str]:
        """Returns the keys of the sources that need work."""
        catalogue = await self._catalogue()
        self._work.runs[self._id], catalogue.counters[self._id] = self, self.counter
        for key, hits in self._work.recent_hints:
            self.steering.ask(key, hits)
        await self.commit(await in_own_thread(listing_entries, catalogue, sources))
        return self._take_on(await self._catalogue(), sources)

    async def next_progress(self, known: Progress | None) -> Progress:
        asked_at = time.monotonic()
        while True:
            progress = self._progress(await self._catalogue())
            is_news = progress != known
            wait_s = asked_at + (PROGRESS_EVERY_S if is_news else LONGEST_POLL_S) - time.monotonic()
            if known is None or progress.sealed or wait_s <= 0:
                return progress
            await self._committer.changed.wait(wait_s)

    async def set_capacity(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._committer.changed.notify()

    async def give_up_lane(self, lane: Lane, notice: str) -> None:
        """The run goes on without it. Dispatchers hear of that in the news, and send its pages elsewhere."""
        lanes = tuple(other for other in self.policy.lanes if other != lane)
        self._pending = replace(self._pending, policy=replace(self.policy, lanes=lanes))
        await self.notify(notice)

    async def finish_survey(self) -> None:
        self._survey_finished = True
        self._committer.changed.notify()

    async def finish_reading(self) -> None:
        await self._catalogue()
        self._unindexed = list(self.counter.doc_ids)
        self._committer.changed.notify()

    async def end(self, cause: PeciaError | None = None) -> None:
        """Every later call raises the cause."""
        self._ended = self._ended or cause or RunEndedError()
        self._work.runs.pop(self._id, None)
        self._work.release_claims(self._id)
        try:
            catalogue = await self._committer.catalogue()
        except PeciaError:  # That catalogue will not be used again.
            return
        catalogue.counters.pop(self._id, None)

    # For the survey.

    async def needs_opening(self, key: str) -> bool:
        catalogue = await self._catalogue()
        return key in catalogue.sources and self._pending.needs_opening(catalogue, key)

    async def enrol(self, found: DiscoveredSource, opening: Sequence[Entry]) -> Enrolment:
        """Commits what opening the source showed, and makes its pages and its attached files part of the run."""
        key = intern(found.source.key)
        await self.commit(opening)
        await self.commit(await in_own_thread(moving_entries, await self._catalogue(), found))
        attached, entries = attached_entries(await self._catalogue(), found)
        await self.commit(entries)
        catalogue = await self._catalogue()
        pending = self._take_on(catalogue, attached)
        attached = [one for one in attached if one.source.key in pending]
        self.steering.add(attached)
        doc_id = state.doc_id if (state := catalogue.sources.get(key)) else None
        if doc_id is None or self.source_of.setdefault(doc_id, key) != key:
            self._unopened.discard(key)
            return Enrolment(None, {}, attached)
        document = catalogue.documents[doc_id]
        if doc_id not in self.counter.doc_ids:
            if document.earlier and self._work.storage:
                for notice in await carry_over(self._committer, self._work.storage, found, doc_id):
                    await self.notify(notice)
            others = {lane for run in self._work.runs_on(doc_id) for lane in run.policy.lanes if lane != "text"}
            await self.commit(self._pending.rerouting(document, spared=others))
            (await self._catalogue()).include(self.counter, document)
        self._unopened.discard(key)
        unsettled = {number: page for number, page in enumerate(document.pages, 1) if not page.settled}
        return Enrolment(document.inspection, unsettled, attached)

    async def commit_survey(self, entries: Sequence[Entry]) -> None:
        """A page that this run has no lane for is left to any other that has one, and does not fail."""
        await self.commit([entry for entry in entries if not self._is_for_another_run(entry.event)])

    async def add_shards(self, shards: Sequence[Shard]) -> None:
        """They are dealt out to the dispatchers in turn."""
        for shard in shards:
            next(self._turns).append(shard)
        self._committer.changed.notify()

    # For a dispatcher.

    async def join(self, dispatcher: int) -> None:
        """If it takes the place of one that died, that one's pages are free again."""
        self._work.release_claims(self._id, dispatcher)

    async def next_news(self, dispatcher: int, shards_had: int, known: News | None) -> News:
        while True:
            await self._catalogue()
            shards = self._shards[dispatcher][shards_had : shards_had + SHARDS_PER_NEWS]
            news = News(self._conditions(), shards, self.steering.take(), self._survey_finished and not shards)
            if news != known:
                return news
            await self._committer.changed.wait()

    async def claim(self, dispatcher: int, claims: Sequence[Claim]) -> list[PageState | None]:
        """Each page's state, or None while another has it. If that is still `known`, the page is now the caller's."""
        catalogue, states = await self._catalogue(), list[PageState | None]()
        for doc_id, page, known in claims:
            state = None if (doc_id, page) in self._work.claims else _state(catalogue, doc_id, page)
            if state == known:
                self._work.claims[doc_id, page] = (self._id, dispatcher)
            states.append(state)
        return states

    async def when_released(self, doc_id: str, page: int) -> PageState:
        """The state of a page that another has in hand, once that one lets go of it."""
        while True:
            catalogue = await self._catalogue()
            if (doc_id, page) not in self._work.claims:
                return _state(catalogue, doc_id, page)
            await self._committer.changed.wait()

    async def advance(self, entries: Sequence[Entry]) -> list[PageState]:
        """Commits an entry about each page, lets go of the pages, and says where that leaves them."""
        catalogue = await self._catalogue()
        await self.commit([self._for_every_run(catalogue, entry) for entry in entries])
        catalogue, states = await self._catalogue(), []
        for event, _ in entries:
            assert isinstance(event, Read | Routed | Attempted)
            holder, _ = self._work.claims.get((event.doc_id, event.page), (None, 0))
            if holder == self._id:
                del self._work.claims[event.doc_id, event.page]
            states.append(_state(catalogue, event.doc_id, event.page))
        self._committer.changed.notify()
        return states

    # For any of them.

    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        if self._ended:
            raise self._ended
        return await self._committer.commit(entries)

    async def waiting(self, doc_id: str, pages: Sequence[int]) -> dict[int, PageState]:
        """Those of the pages for which a lane is due."""
        catalogue = await self._catalogue()
        return {page: state for page in pages if (state := _state(catalogue, doc_id, page)).due}

    async def notify(self, notice: str) -> None:
        """For the job's user, who is told once."""
        self._notices[notice] = None
        self._committer.changed.notify()

    async def sources_away(self, message: str) -> None:
        await self._catalogue()
        self._away = (message, time.monotonic())
        self._committer.changed.notify()

    async def _catalogue(self) -> Catalogue:
        catalogue = await self._committer.catalogue()
        if self._ended:
            raise self._ended
        return catalogue

    def _take_on(self, catalogue: Catalogue, sources: Sequence[DiscoveredSource]) -> set[str]:
        """Counts those that are finished, and returns the keys of the others."""
        pending = set()
        for state in filter(None, (catalogue.sources.get(one.source.key) for one in sources)):  # Some may be gone.
            if self._pending.needs_work(catalogue, key := intern(state.source.key)):
                pending.add(key)
                continue
            for doc_id in filter(None, (one.doc_id for one in (state, *catalogue.attached_to(key)))):
                catalogue.include(self.counter, catalogue.documents[doc_id])
        self._unopened |= pending
        return pending

    @property
    def _waiting_for(self) -> str | None:
        message, said_at = self._away
        return message if time.monotonic() - said_at < AWAY_S else None

    def _conditions(self) -> Conditions:
        ocr = lane_statuses(self.counter.tally, {})["ocr"]
        return Conditions(self._capacity, self.policy.lanes, ocr.may_skip(self._ocr_allowance))

    def _progress(self, catalogue: Catalogue) -> Progress:
        queue, tally = self._work.index_queue, self.counter.tally
        if queue and (damage := queue.damage_in(self.counter.doc_ids)):
            raise damage
        coverage, lanes = coverage_of(tally, len(self._unopened)), lane_statuses(tally, {})
        return Progress(coverage, lanes, self._is_over(catalogue), self._waiting_for, tuple(self._notices))

    def _is_over(self, catalogue: Catalogue) -> bool:
        if self._unindexed is None:
            return False
        if self._work.index_queue is None:
            return True
        while self._unindexed and not _needs_indexing(catalogue.documents[self._unindexed[-1]]):
            self._unindexed.pop()
        # A run that is alone also finishes what earlier ones left to embed and seal.
        return not self._unindexed and (self._work.index_queue.idle or len(self._work.runs) > 1)

    def _is_for_another_run(self, event: Event) -> bool:
        if not isinstance(event, Read) or event.error_code != "no_lane":
            return False
        occasion = AfterSurvey(event.route, "unusable")
        return any(next_lane(PageState(), occasion, run.policy) for run in self._work.runs_on(event.doc_id))

    def _for_every_run(self, catalogue: Catalogue, entry: Entry) -> Entry:
        """A scan goes on from OCR to another run's model, though the run that read it has none."""
        event = entry.event
        if not isinstance(event, Read) or event.due or event.lane != "ocr":
            return entry
        if not (state := _state(catalogue, event.doc_id, event.page)).bound_for_model:
            return entry
        occasion = AfterReading("ocr", event.route, event.low)
        lanes = (next_lane(state, occasion, run.policy) for run in self._work.runs_on(event.doc_id))
        due = next((lane for lane in lanes if lane in VISION_LANES), None)
        return Entry(msgspec.structs.replace(event, due=due), entry.body)


def _state(catalogue: Catalogue, doc_id: str, page: int) -> PageState:
    states = catalogue.documents[doc_id].pages
    return states[page - 1] if page <= len(states) else PageState()  # A removed document has no pages.


def _needs_indexing(document: DocumentState) -> bool:
    """Pages that another job has since sent to another lane are that job's to finish."""
    return not document.sealed and (document.ready_to_seal or any(page.unembedded for page in document.pages))
