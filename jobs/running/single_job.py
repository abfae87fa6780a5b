"""`pecia run`, from the checks that cost nothing to the closing summary. `driver.py` has the job itself."""

import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import setproctitle

from cluster.errors import PeciaError, UsageError
from cluster.session import Session, ray_session
from cluster.settings import Settings
from jobs.cli.output.summary import print_summary
from jobs.cli.output.terminal import Terminal, counted
from jobs.running.preflight import interrupt_once, prepare
from jobs.running.request import JobRequest
from pipelines.job_records.records import JobRecord, JobState, log_key
from pipelines.pages.pending_work import PendingWork
from pipelines.sources.files import as_text
from pipelines.storage.header import has_header
from pipelines.storage.storage import Storage
from pipelines.store.follower import Follower
from pipelines.store.writer import Writer
from serve_apps.api.keys import Keys, load_keys

if TYPE_CHECKING:
    from jobs.running.driver import Report

RESUME = "Everything read so far is kept. Run the same command again to resume."
SAVE_RECORD_S = 2
POLL_S = 0.5


def run(
    request: JobRequest, corpus: str | Path, terminal: Terminal, *, upgrade: bool = False, stay: bool = False
) -> int:
    """Returns the exit status."""
    storage, keys = Storage(corpus, request.settings.limits.outage_s), load_keys(request.settings.serve)
    request = replace(request, settings=_with_serve(request.settings, corpora=()))  # Those are for `pecia serve`.
    is_new, started = not has_header(storage), time.monotonic()
    settings, plan = prepare(request.settings, [storage], terminal)

    skipped = f" Skipped {counted(request.skipped, 'other file')}." if request.skipped else ""
    terminal.err.print(f"Reading {counted(len(request.found), 'file')} into {as_text(storage.location)}.{skipped}")
    if plan and not is_new:
        with Writer(storage, settings.reading.low_confidence) as writer:  # Refuses now if another job is writing.
            for note in writer.recovered:
                terminal.err.print(note)
            done = PendingWork(plan.lanes, upgrade, bool(request.passwords)).is_done(writer.catalogue, request.found)
        if done and not stay:
            terminal.err.print("Nothing is left to do.")
            return print_summary(terminal.out, Follower(storage), request.found, time.monotonic() - started)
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
        self._status, self._saved_at, self._api_url = 1, 0.0, ""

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
            from jobs.running.driver import explained
            from pipelines.flow.tracker import JobCancelledError

            logging.getLogger(__name__).exception("the job failed")
            if not isinstance(cause := explained(error), JobCancelledError):
                raise self._failed(cause) from error
            self._stopped("cancelled")
        return self._status

    def _on_ray(self, session: Session, keys: Keys, upgrade: bool, stay: bool) -> None:
        from jobs.running.driver import Driver, fitted_plan
        from jobs.running.serve_deploy import deploy_api, withdraw_api
        from pipelines.flow.actor_names import open_corpora

        request, record, say = self._request, self._record, self._terminal.err.print
        plan = fitted_plan(request.settings, self._terminal.err)
        driver = Driver(record.id, request, plan, self._storage, self._terminal.err)
        record.lanes, record.dashboard_url = list(plan.lanes), session.dashboard_url
        try:
            with driver:
                self._api_url = deploy_api(request.settings, plan, keys, session.dashboard_url)
                if session.dashboard_url:
                    say(session.announcement)
                driver.digitise(upgrade, self._hear)
                while stay and not self._announce_api():
                    time.sleep(POLL_S)
                elapsed_s = time.monotonic() - self._started
                self._status = print_summary(self._terminal.out, Follower(self._storage), request.found, elapsed_s)
                record.state = "done_with_failures" if self._status else "done"
                self._save()
                if stay:
                    say(f"Still answering at {record.api_url}. Press Ctrl-C to stop.")
                while stay:
                    driver.stay()
                    time.sleep(SAVE_RECORD_S)
        finally:
            if driver.left_last and not session.embedded and set(open_corpora()) <= {self._storage.location}:
                withdraw_api()

    def _hear(self, report: "Report") -> None:
        record = self._record
        record.progress, record.replicas, record.time_left_s = report.progress, report.replicas, report.time_left_s
        record.note = report.progress.waiting_for
        self._announce_api()
        if time.monotonic() - self._saved_at > SAVE_RECORD_S:
            self._save()

    def _announce_api(self) -> bool:
        """Only once it answers, so that whoever sees the address can use it."""
        from jobs.running.serve_deploy import api_is_up

        if not self._record.api_url and api_is_up():
            url = self._record.api_url = f"{self._api_url}/v1/corpora/{quote(self._storage.name, safe='')}"
            self._terminal.err.print(
                f"Web page: {self._api_url}\nQuestions: {url} (POST /search, POST /ask, GET /status)"
            )
        return bool(self._record.api_url)

    def _save(self) -> None:
        self._record.save(self._storage)
        self._saved_at = time.monotonic()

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
