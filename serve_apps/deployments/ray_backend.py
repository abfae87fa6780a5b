"""What stands behind the HTTP API on a cluster: the corpora's writers, and the service's scheduler if there is one."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, ParamSpec, TypeVar

import ray
from msgspec.structs import replace

from cluster.errors import BusyError, ConflictError, NotFoundError, PeciaError
from cluster.placement.hardware import holds_gpu
from cluster.placement.plan import Plan
from cluster.settings import Lane, Settings
from pipelines.corpus import Corpus
from pipelines.extraction.extraction import Runner
from pipelines.extraction.worker import Method
from pipelines.flow.actor_names import SCHEDULER, named, open_corpora, writer_name
from pipelines.flow.actors import ActorLostError, wait
from pipelines.flow.isolation import CrashError, isolated_here
from pipelines.flow.writer_actor import CorpusWriterActor
from pipelines.job_records.orders import Order
from pipelines.job_records.records import Action, JobRecord, stored_log
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.storage.storage import Storage
from pipelines.store.events import Entry
from serve_apps.api.stored_jobs import StoredJobs
from serve_apps.deployments.answers import BatchWriter, ServedWriter, is_running

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

WARM_EVERY_S = 2
FRESH_S = 0.5
RESTART_S = 5
STORED_JOB_POLL_S = 0.5  # A `pecia run` tells of its progress only in its record's file.
STEPS_AT_ONCE = 4  # Each takes a process.


class RayBackend:
    def __init__(self, settings: Settings, plan: Plan, dashboard_url: str | None) -> None:
        self.settings, self.dashboard_url = settings, dashboard_url
        self.lanes: tuple[Lane, ...] = plan.lanes
        self._writer, self._use_gpu = ServedWriter() if plan.answers else None, holds_gpu()
        self._plan = plan
        self._storage = lru_cache(maxsize=None)(Storage)
        self._corpora: dict[str, Storage] = {}
        self._opened: dict[str, Corpus] = {}  # By location.
        self._stored_jobs = lru_cache(maxsize=None)(StoredJobs)
        self._opening = lru_cache(maxsize=None)(lambda _location: threading.Lock())
        self._steps, self._ready = threading.Semaphore(STEPS_AT_ONCE), False
        self._look_for_corpora()
        threading.Thread(target=self._keep_warm, daemon=True).start()

    def takes_jobs(self) -> bool:
        return bool(self.settings.serve.corpora)

    def ready(self) -> bool:
        return self._ready

    def corpora(self) -> Mapping[str, Storage]:
        return self._corpora if time.monotonic() - self._looked_at < FRESH_S else self._look_for_corpora()

    def corpus(self, name: str) -> Corpus:
        location = self._named(name).location
        with self._opening(location):
            if not (corpus := self._opened.get(location)):
                corpus = Corpus(location, self.settings, writer=self._writer, use_gpu=self._use_gpu, served=True)
                self._opened[location] = corpus
            return corpus

    def jobs(self, corpus: str) -> list[JobRecord]:
        own = {record.id: record for record in (self._ask("jobs", corpus) if self.takes_jobs() else ())}
        records = self._stored_jobs(self._named(corpus)).besides(own)
        return sorted(records.values(), key=lambda record: record.started_at, reverse=True)

    def job(self, corpus: str, job_id: str) -> JobRecord | None:
        own: JobRecord | None = self._ask("job", corpus, job_id) if self.takes_jobs() else None
        return own or self._stored_jobs(self._named(corpus)).one(job_id)

    async def job_change(self, corpus: str, known: JobRecord) -> None:
        if known.order and self.takes_jobs():
            with suppress(ActorLostError):
                scheduler = await asyncio.to_thread(named, SCHEDULER, "the service's scheduler")
                await scheduler.job_change(corpus, known)
                return
        await asyncio.sleep(STORED_JOB_POLL_S)

    def submit(
        self, corpus: str, order: Order, by: str, passwords: Sequence[str] = (), idempotency_key: str | None = None
    ) -> JobRecord:
        record: JobRecord = self._ask("submit", corpus, order, by, passwords, idempotency_key)
        return record

    def control(self, corpus: str, job_id: str, action: Action, passwords: Sequence[str] = ()) -> JobRecord:
        record = self.job(corpus, job_id)
        if record is None:
            raise NotFoundError(f"there is no job {job_id!r}")
        if record.order:
            record = self._ask("control", corpus, job_id, action, passwords)
        elif action == "cancel" and record.state == "running":
            wait(self._writer_actor(corpus).cancel(job_id))
            record = replace(record, state="cancelled")
        else:
            raise ConflictError(f"job {job_id} belongs to a `pecia run`; run that command again to go on with it")
        assert record
        return record

    def logs(self, corpus: str, job_id: str) -> str:
        stored = stored_log(self._named(corpus), job_id)
        return stored + str(self._ask("output", job_id) if self.takes_jobs() else "")

    def commit(self, corpus: str, entries: Sequence[Entry]) -> list[bool]:
        try:
            return wait(self._writer_actor(corpus).commit(entries))
        except ActorLostError as error:
            raise BusyError(f"{error}; try again in a moment", RESTART_S) from error

    def parse(self, data: bytes, order: Order, passwords: Sequence[str] = ()) -> tuple[Inspection, list[Reading]]:
        result: tuple[Inspection, list[Reading]] = self._ask("parse", data, order, passwords)
        return result

    def extractor(self, needs_model: bool) -> tuple[Method, Runner]:
        from pipelines.flow.extraction_dataset import run_batches  # Ray Data takes seconds to import.

        answers = self._plan.answers if needs_model else None
        if answers and not is_running():
            raise BusyError("the answer model is not running yet; try again in a moment", RESTART_S)
        requests = answers.pages_in_flight // 2 if answers else 1  # The rest of its places are for questions.
        method = Method.of(self.settings.answers, BatchWriter if answers else None, requests)
        return method, partial(run_batches, "pecia-extract", self._plan.cpus)

    def isolated(self, step: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
        try:
            with self._steps:
                return wait(isolated_here(step, *arguments, **_))
        except CrashError as error:
            raise PeciaError("opening the source file crashed, or took too long") from error

    def _ask(self, method: str, *arguments: object) -> Any:
        if not self.takes_jobs():
            raise ConflictError("this is a single `pecia run`; `pecia serve` takes jobs, uploads and files to parse")
        try:
            return wait(getattr(named(SCHEDULER, "the service's scheduler"), method)(*arguments))
        except ActorLostError as error:
            raise BusyError(f"{error}; try again in a moment", RESTART_S) from error

    def _writer_actor(self, corpus: str) -> CorpusWriterActor:
        actor: CorpusWriterActor = named(writer_name(self._named(corpus).location), "the corpus's writer")
        return actor

    def _named(self, name: str) -> Storage:
        if storage := self._corpora.get(name) or self._look_for_corpora().get(name):
            return storage
        raise NotFoundError(f"no corpus named {name!r} is open here; the name is that of its folder")

    def _look_for_corpora(self) -> dict[str, Storage]:
        """A name that two jobs' corpora share stands for neither. The service's own keep theirs."""
        own = [self._storage(location) for location in self.settings.serve.corpora]
        others = [self._storage(location) for location in open_corpora()]
        counts = Counter(storage.name for storage in others)
        self._corpora = {one.name: one for one in (*(one for one in others if counts[one.name] == 1), *own)}
        self._looked_at = time.monotonic()
        return self._corpora

    def _keep_warm(self) -> None:
        """So that no question has to index all that was read since the last."""
        while True:
            start, corpora = time.monotonic(), self._corpora
            try:
                corpora = self._look_for_corpora()
            except ray.exceptions.RayError:
                logging.getLogger("ray.serve").exception("cannot list the corpora")
            # Another corpus may be made in the place of one that was closed.
            for location in set(self._opened) - {storage.location for storage in corpora.values()}:
                del self._opened[location]
            for name in corpora:
                try:
                    self.corpus(name).warm()
                except Exception:  # A question will meet the same error, and report it.
                    logging.getLogger("ray.serve").exception("cannot bring the indexes of %s up to date", name)
            self._ready = self._ready or bool(corpora)
            time.sleep(max(0.1, WARM_EVERY_S - (time.monotonic() - start)))
