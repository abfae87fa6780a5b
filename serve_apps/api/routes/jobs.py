"""Submitting, watching and steering jobs."""

import time
from collections.abc import AsyncGenerator
from typing import Annotated

import msgspec
from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import PlainTextResponse
from natsort import natsorted
from starlette.concurrency import run_in_threadpool

from cluster.errors import NotFoundError, PeciaError
from pipelines.job_records.orders import Order
from pipelines.job_records.records import UNFINISHED, Action, JobRecord
from pipelines.job_records.screening import screened_job
from pipelines.sources.files import as_text, parent
from pipelines.sources.places import Places
from pipelines.sources.roots import Roots
from pipelines.store.hidden_names import AnyName, HiddenNames
from serve_apps.api.access import Caller, Known, MayRead, MayWrite
from serve_apps.api.bodies import Body, json_body
from serve_apps.api.openapi import gives, takes
from serve_apps.api.replies import Event, event_reply, json_reply
from serve_apps.api.schemas import Folders, Jobs, Submission

HEARTBEAT_S = 5.0  # A server learns that a listener has gone only when it sends something.

IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=200, description="A repeat with the same one does nothing twice.")
]
Limit = Annotated[int | None, Query(ge=1, description="Only this many of the newest.")]

MOST_FOLDERS = 1000

router = APIRouter(prefix="/v1", tags=["jobs"])


class Passwords(Body, frozen=True):
    passwords: tuple[str, ...] = ()


@router.post(
    "/corpora/{name}/jobs",
    status_code=201,
    responses=gives(JobRecord, 201),
    openapi_extra=takes(Submission),
)
def submit(
    access: MayWrite,
    body: Annotated[Submission, json_body(Submission, '{"sources": ["/archive"]}')],
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Hand the service a job, which it keeps until it is done."""
    order = Order(**{field: getattr(body, field) for field in Order.__struct_fields__})
    order.check()
    job = access.backend.submit(access.name, order, access.by, body.passwords, idempotency_key)
    access.audit("submit", job=job.id)
    return json_reply(job, 201, {"Location": f"/v1/jobs/{job.id}"})


@router.get("/corpora/{name}/jobs", responses=gives(Jobs))
def corpus_jobs(caller: Known, access: MayRead, limit: Limit = None) -> Response:
    """List a corpus's jobs, newest first."""
    return json_reply(Jobs(_jobs(caller, access.name, limit)))


@router.get("/jobs", responses=gives(Jobs))
def all_jobs(caller: Known, limit: Limit = None) -> Response:
    """List the jobs of every corpus that this caller may see, newest first."""
    jobs = [job for name in caller.corpora() for job in _jobs(caller, name, limit)]
    return json_reply(Jobs(sorted(jobs, key=lambda job: job.started_at, reverse=True)[:limit]))


@router.get("/jobs/{job_id}", responses=gives(JobRecord))
def show(caller: Known, job_id: str) -> Response:
    """Say how far a job is."""
    corpus, job = _find(caller, job_id)
    return json_reply(screened_job(job, _hidden_from(caller, corpus)))


@router.get("/jobs/{job_id}/logs", response_class=PlainTextResponse)
def logs(
    caller: Known, job_id: str, skip: Annotated[int, Query(ge=0, description="Characters already seen.")] = 0
) -> Response:
    """Give what a job has printed."""
    corpus, _ = _find(caller, job_id)
    log = _hidden_from(caller, corpus).screened(caller.service.backend.logs(corpus, job_id))
    return PlainTextResponse(log[skip:].encode(errors="replace"))


@router.get("/jobs/{job_id}/events", response_class=Response, responses=gives(media="text/event-stream"))
async def events(caller: Known, job_id: str) -> Response:
    """Send the job as a `progress` event whenever it changes, and as an `end` event when it has ended."""
    return await event_reply(_progress(caller, job_id))


@router.post("/jobs/{job_id}/{action}", responses=gives(JobRecord), openapi_extra=takes(Passwords, required=False))
def control(caller: Known, job_id: str, action: Action, body: Annotated[Passwords, json_body(Passwords)]) -> Response:
    """Pause, resume, cancel or retry a job. Passwords are never stored, so a later try may need them again."""
    access = caller.access(_find(caller, job_id)[0], write=True)
    job = access.backend.control(access.name, job_id, action, body.passwords)
    access.audit(action, job=job_id)
    return json_reply(screened_job(job, _hidden_from(caller, access.name)))


def _hidden_from(caller: Caller, corpus: str) -> HiddenNames:
    if caller.key.may_see_restricted(corpus):
        return HiddenNames()
    try:
        return caller.service.backend.corpus(corpus).catalogue_view.hidden_names()
    except PeciaError:  # A corpus that will not open must not hide the jobs of the others.
        return AnyName()


def _jobs(caller: Caller, corpus: str, limit: int | None) -> list[JobRecord]:
    hidden = _hidden_from(caller, corpus)
    return [screened_job(job, hidden) for job in caller.service.backend.jobs(corpus)[:limit]]


def _find(caller: Caller, job_id: str, corpus: str | None = None) -> tuple[str, JobRecord]:
    for name in [corpus] if corpus else caller.corpora():
        if job := caller.service.backend.job(name, job_id):
            return name, job
    raise NotFoundError(f"there is no job {job_id!r}")


async def _progress(caller: Caller, job_id: str) -> AsyncGenerator[Event, None]:
    async with caller.service.listeners.turn():
        corpus, sent, sent_at = None, b"", 0.0
        while True:
            corpus, job = await run_in_threadpool(_find, caller, job_id, corpus)
            shown = screened_job(job, await run_in_threadpool(_hidden_from, caller, corpus))
            if job.state not in UNFINISHED:
                yield "end", shown
                return
            if (encoded := msgspec.json.encode(job)) != sent or time.monotonic() - sent_at >= HEARTBEAT_S:
                sent, sent_at = encoded, time.monotonic()
                yield "progress", shown
            await caller.service.backend.job_change(corpus, job)


@router.get("/corpora/{name}/folders", responses=gives(Folders))
def folders(access: MayWrite, under: str | None = None) -> Response:
    """List the folders that a job may be given: the corpus's roots, or those directly under one folder."""
    named = access.backend.settings.serve.roots_of(access.name)
    if under is None:
        return json_reply(Folders(list(named), None))
    places = Places(roots := Roots(named))
    folder = places.address(under)
    inner = (as_text(one) for one in places[folder].subfolders(folder) if not one.rpartition("/")[2].startswith("."))
    above = parent(folder)
    return json_reply(
        Folders(natsorted(inner)[:MOST_FOLDERS], above if above != folder and roots.allows(above) else None)
    )
