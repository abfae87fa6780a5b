"""`pecia run`, from the checks that cost nothing to the closing summary. `corpus_job.py` has the job itself."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Awaitable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import setproctitle

from cluster.errors import PeciaError, UsageError
from cluster.placement.plan import Plan
from cluster.session import Session, ray_session
from cluster.settings import Settings
from jobs.cli.output.summary import print_summary
from jobs.cli.output.terminal import Terminal, counted
from jobs.running.models import fitted_plan
from jobs.running.preflight import interrupt_once, prepare
from jobs.running.request import JobRequest
from pipelines.job_records.records import JobRecord, JobState, log_key
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.steps import Steps
from pipelines.runtimes.coroutines import task_group
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.files import as_text
from pipelines.storage.header import has_header
from pipelines.storage.storage import Storage
from pipelines.store.job_summary import summarise
from pipelines.store.skipped import skipped_entries
from pipelines.store.writer import Writer
from serve_apps.api.keys import Keys, load_keys

if TYPE_CHECKING:
    from pipelines.flow.writer_client import WriterClient

RESUME = "Everything read so far is kept. Run the same command again to resume."
SAVE_RECORD_S = 2
DISCONNECT_TIMEOUT_S = 20


def run(
    request: JobRequest, corpus: str | Path, terminal: Terminal, *, upgrade: bool = False, stay: bool = False
) -> int:
    """Returns the exit status."""
    storage, keys = Storage(corpus, request.settings.limits.outage_s), load_keys(request.settings.serve)
    request = replace(request, settings=_with_serve(request.settings, corpora=()))  # Those are for `pecia serve`.
    is_new, started = not has_header(storage), time.monotonic()
    settings, plan = prepare(request.settings, [storage], terminal)

    terminal.err.print(f"Reading {counted(len(request.found), 'file')} into {as_text(storage.location)}.")
    if plan and not is_new:
        with Writer(storage, settings.reading.low_confidence) as writer:  # Refuses now if another job is writing.
            for note in writer.recovered:
                terminal.err.print(note)
            pending = PendingWork(replace(Steps(settings, plan.lanes).policy, upgrade=upgrade), bool(request.passwords))
            if not stay and pending.is_done(writer.catalogue, request.found):
                terminal.err.print("Nothing is left to do.")
                writer.commit(skipped_entries(request.skipped))
                summary = summarise(
                    writer.catalogue, storage, [one.source.key for one in request.found], request.skipped
                )
                return print_summary(terminal.out, summary, time.monotonic() - started)
    return _SingleJob(replace(request, settings=settings), storage, terminal, started).go(keys, upgrade, stay)


def _with_serve(settings: Settings, **changes: object) -> Settings:
    return settings.model_copy(update={"serve": settings.serve.model_copy(update=changes)})


class _SingleJob:
    def __init__(self, request: JobRequest, storage: Storage, terminal: Terminal, started: float) -> None:
        self._request, self._storage, self._terminal, self._started = request, storage, terminal, started
        sources = [as_text(argument) for argument in request.arguments]
        self._record = JobRecord(sources, name=" ".join(sources)[:200], corpus=storage.name)
        key = log_key(self._record.id)
        self._log = Path(storage.location, key) if storage.is_local else storage.local_cache / key
        self._status, self._saving = 1, threading.Lock()

    def go(self, keys: Keys, upgrade: bool, stay: bool) -> int:
        self._save()
        self._terminal.divert_noise(self._log)
        if self._request.passwords:  # Ray shows a job's command line in its dashboard and logs.
            setproctitle.setproctitle(f"pecia run --corpus {as_text(self._storage.location)}")
        try:
            with ray_session(self._request.settings.cluster) as session:
                interrupt_once()
                self._on_ray(session, keys, upgrade, stay)
        except (KeyboardInterrupt, SystemExit):  # Ray turns SIGTERM into the second.
            self._stopped("interrupted")
        except Exception as error:
            from pipelines.flow.actors import explained
            from pipelines.flow.messages import JobCancelledError

            logging.getLogger(__name__).exception("the job failed")
            if not isinstance(cause := explained(error), JobCancelledError):
                raise self._failed(cause) from error
            self._stopped("cancelled")
        return self._status

    def _on_ray(self, session: Session, keys: Keys, upgrade: bool, stay: bool) -> None:
        from pipelines.flow.actor_names import open_corpora
        from pipelines.flow.writer_client import WriterClient

        settings, record = self._request.settings, self._record
        plan = fitted_plan(settings, self._terminal.err.print)
        record.lanes, record.dashboard_url = list(plan.lanes), session.dashboard_url
        if session.dashboard_url:
            self._terminal.err.print(session.announcement)
        writer = WriterClient(self._storage.location, plan, settings, name=record.id)
        try:
            asyncio.run(self._read_and_answer(plan, writer, keys, upgrade, stay))
        finally:
            was_last = False
            with contextlib.suppress(PeciaError, TimeoutError):
                was_last = asyncio.run(session.while_up(writer.disconnect(), DISCONNECT_TIMEOUT_S))
            if was_last and not session.embedded and set(open_corpora()) <= {self._storage.location}:
                from jobs.running.serve_deploy import withdraw_api

                withdraw_api()

    async def _read_and_answer(self, plan: Plan, writer: "WriterClient", keys: Keys, upgrade: bool, stay: bool) -> None:
        from jobs.running.lane_monitor import LaneMonitor
        from jobs.running.serve_deploy import deploy_api

        record, lanes = self._record, LaneMonitor()
        api_url = in_own_thread(deploy_api, self._request.settings, plan, keys, record.dashboard_url)
        from jobs.running.corpus_job import CorpusJob  # Ray Data is imported while Serve starts.

        async with task_group() as group:
            announcing = group.create_task(self._announce_api(api_url))
            chores = [group.create_task(chore) for chore in (writer.keep_alive(), lanes.run())]
            saving = group.create_task(self._keep_saving())
            name, console = f"pecia-{record.id}", self._terminal.err
            summary = await CorpusJob(
                name, record, self._request, plan, upgrade, self._storage, writer, lanes, console
            ).run()
            if stay:
                await announcing
            self._status = print_summary(self._terminal.out, summary, time.monotonic() - self._started)
            saving.cancel()
            record.state = "done_with_failures" if self._status else "done"
            self._save()
            if stay:
                console.print(f"Still answering at {record.api_url}. Press Ctrl-C to stop.")
            else:
                for task in (announcing, *chores):
                    task.cancel()

    async def _announce_api(self, deployed: Awaitable[str]) -> None:
        """Only once it answers, so that whoever sees the address can use it."""
        from jobs.running.serve_deploy import until_api_is_up

        url = await deployed
        await until_api_is_up()
        self._record.api_url = f"{url}/v1/corpora/{quote(self._storage.name, safe='')}"
        await in_own_thread(self._save)
        self._terminal.err.print(
            f"Web page: {url}\nQuestions: {self._record.api_url} (POST /search, POST /ask, GET /status)"
        )

    async def _keep_saving(self) -> None:
        """Other processes take a job whose record is not saved for a while to have been killed."""
        while True:
            await asyncio.sleep(SAVE_RECORD_S)
            await in_own_thread(self._save)

    def _save(self) -> None:
        with self._saving:  # So that the last to be written is the latest.
            self._record.save(self._storage)

    def _stopped(self, state: JobState) -> None:
        if self._record.state == "running":
            self._record.state = state
            self._save()
            self._terminal.err.print(f"Stopped. {RESUME}")

    def _failed(self, cause: PeciaError) -> PeciaError:
        self._record.state, self._record.error = "failed", str(cause)
        try:
            self._save()
        except PeciaError:  # As when the disk is full, which the cause says already.
            logging.getLogger(__name__).exception("cannot save the job's record")
        if isinstance(cause, UsageError):
            return cause
        return PeciaError(f"{cause}\nThe log is {as_text(self._log)}. {RESUME}")
