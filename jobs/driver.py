"""A job's life on Ray: deploy what it needs, run its dataset, watch it, and tidy up."""

import contextlib
import threading
import time
from concurrent.futures import Future
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote

import ray
from ray import serve
from ray.actor import ActorHandle
from ray.serve.api import RunTarget

from cluster.errors import PeciaError
from cluster.hardware import cluster_hardware
from cluster.ports import LOOPBACK, choose_port
from cluster.session import Session
from cluster.settings import Pool, Settings
from jobs.models import licence_notices, plan_for
from jobs.progress import ProgressDisplay
from jobs.request import Request
from jobs.terminal import Terminal
from pipelines.agenda import Agenda
from pipelines.flow.dataset import digitise
from pipelines.flow.directory import open_corpora
from pipelines.flow.job import Job
from pipelines.flow.keeper import keeper_of
from pipelines.flow.replicas import lane_health
from pipelines.steps import Steps
from pipelines.store.coverage import Progress
from pipelines.store.records import JobRecord
from pipelines.store.storage import Storage
from serve_apps.answers import APP_NAME as ANSWER_APP_NAME
from serve_apps.answers import answer_app
from serve_apps.lanes import lane_app
from serve_apps.questions import APP_NAME, question_app

POLL_S = 0.5
SAVE_RECORD_S = 2
LEAVE_TIMEOUT_S = 20


class Driver:
    def __init__(
        self,
        request: Request,
        settings: Settings,
        storage: Storage,
        record: JobRecord,
        session: Session,
        terminal: Terminal,
    ) -> None:
        self._request, self._settings, self._storage = request, settings, storage
        self._record, self._session, self._console = record, session, terminal.err
        self._plan = plan_for(settings, cluster_hardware(settings))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_keeper" not in vars(self):
            return
        with contextlib.suppress(ray.exceptions.RayError):
            last: Any = ray.get(self._keeper.leave.remote(self._record.id), timeout=LEAVE_TIMEOUT_S)
            if last and not self._session.embedded and set(open_corpora()) <= {self._storage.root}:
                for name in (APP_NAME, ANSWER_APP_NAME):  # The lanes stay for the next job, and scale to zero.
                    serve.delete(name)

    @cached_property
    def _keeper(self) -> ActorHandle[Any]:
        """Made only when the job is about to speak to it, since one that hears nothing ends."""
        return keeper_of(self._storage.root)

    def digitise(self, upgrade: bool) -> None:
        request, settings, plan, job_id = self._request, self._settings, self._plan, self._record.id
        for notice in (*plan.notices, *licence_notices(settings, plan.served)):
            self._console.print(notice)
        targets = {pool: lane_app(pool, settings, served) for pool, served in plan.served.items()}
        apps = {lane: target.name for lane, target in targets.items()}
        agenda = Agenda(plan.lanes, upgrade, bool(request.passwords))
        answers = [answer_app(settings.answers, plan.answers)] if plan.answers else []
        self._record.writes_answers = bool(answers or settings.answers.endpoint)
        self._deploy([*targets.values(), *answers, question_app(settings, plan)])
        begun: Any = self._keeper.begin.remote(job_id, request.found, agenda, plan, apps, settings.lanes.candidate)
        pending: Any = ray.get(begun)
        job = Job(job_id, self._keeper, plan, (request.steps or Steps)(settings, plan.lanes, request.passwords), apps)
        sources = [found for found in request.found if found.source.key in pending]

        # A daemon thread, because a dataset cannot be cancelled and Ctrl-C must not wait for it.
        reading: Future[None] = Future()

        def read() -> None:
            try:
                reading.set_result(digitise(job, sources) if sources else None)
            except BaseException as error:
                reading.set_exception(error)

        threading.Thread(target=read, daemon=True).start()
        self._watch(reading, apps)
        ray.get(self._keeper.end.remote(job_id))

    def stay(self) -> None:
        self._console.print(f"Still answering at {self._record.api_url}. Press Ctrl-C to stop.")
        while True:
            ray.get(self._keeper.stay.remote(self._record.id))
            time.sleep(SAVE_RECORD_S)

    def _deploy(self, targets: list[RunTarget]) -> None:
        port = _serve_port()
        if port is None:
            port = choose_port(self._settings.serve.port, 8000, "--port")
            serve.start(proxy_location="HeadOnly", http_options={"host": LOOPBACK, "port": port})
        deployed = serve.status().applications
        sound = {name for name, app in deployed.items() if app.status in ("RUNNING", "DEPLOYING")}
        if missing := [target for target in targets if target.name not in sound]:
            serve.run_many(missing, wait_for_applications_running=False)
        self._api_url = f"http://{LOOPBACK}:{port}/v1/corpora/{quote(self._storage.name, safe='')}"
        self._record.lanes, self._record.dashboard_url = list(self._plan.lanes), self._session.dashboard_url
        if self._session.dashboard_url:
            token = f" (it asks for the token in {self._session.token_file})" if self._session.token_file else ""
            self._console.print(f"Dashboard: {self._session.dashboard_url}{token}")

    def _watch(self, reading: Future[None], apps: dict[Pool, str]) -> None:
        saved = 0.0
        with ProgressDisplay(self._console, self._plan.lanes, len(self._request.found)) as display:
            while True:
                read_all = reading.done()
                asked: ray.ObjectRef[Progress] = self._keeper.progress.remote(self._record.id)
                progress = ray.get(asked)
                self._record.replicas = self._running_replicas(apps, progress)
                display.show(progress, self._record.replicas)
                self._announce_api()
                if time.monotonic() - saved > SAVE_RECORD_S:
                    saved = time.monotonic()
                    self._record.save(self._storage)
                if read_all:
                    reading.result()
                    if progress.sealed and self._record.api_url:
                        return
                time.sleep(POLL_S)

    def _running_replicas(self, apps: dict[Pool, str], progress: Progress) -> dict[Pool, int]:
        health = lane_health(apps)
        for lane, (_, fault) in health.items():
            if fault and (lane == "candidate" or progress.lanes[lane].waiting):
                raise PeciaError(f"the {lane} lane cannot start: {_last_line(fault)}")
        return {lane: running for lane, (running, _) in health.items()}

    def _announce_api(self) -> None:
        """Only once it answers, so that whoever sees the address can use it."""
        if self._record.api_url:
            return
        app = serve.status().applications[APP_NAME]
        if app.status == "DEPLOY_FAILED":
            raise PeciaError(f"the question API cannot start: {_last_line(app.deployments['questions'].message)}")
        if app.status == "RUNNING":
            self._record.api_url = self._api_url
            self._console.print(f"Questions: {self._api_url} (POST /search, POST /ask, GET /status)")


def _serve_port() -> int | None:
    """Where Serve listens, if the cluster runs it already. Serve has no public call for this."""
    client = serve.context._get_global_client(raise_if_no_controller_running=False)
    return client.http_config.port if client else None


def _last_line(message: str) -> str:
    return message.strip().rpartition("\n")[2]
