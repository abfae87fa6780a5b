"""Routes about the service itself: its health, what it offers the caller, and sessions for browsers."""

from importlib.metadata import version

from fastapi import APIRouter, Request, Response

from pipelines.search.finder import LONGEST_QUESTION
from serve_apps.api.access import COOKIE, Caller, Known, Served
from serve_apps.api.keys import SESSION_S
from serve_apps.api.middleware.body_limits import JSON_MB
from serve_apps.api.middleware.errors import NoKeyError
from serve_apps.api.openapi import gives
from serve_apps.api.replies import json_reply, refusal
from serve_apps.api.schemas import Corpora, CorpusInfo, Health, Limits, ServiceInfo

VERSION = version("pecia")

router = APIRouter(prefix="/v1", tags=["service"])


@router.get("/health/live", responses=gives(Health))
async def live() -> Response:
    """Say that the service is up."""
    return json_reply(Health("live"))


@router.get("/health/ready", responses=gives(Health))
async def ready(service: Served) -> Response:
    """Say whether a question would be answered without first loading models."""
    if await service.probes.take(service.backend.ready):
        return json_reply(Health("ready"))
    return json_reply(refusal("the service is still loading its models"), 503, {"Retry-After": "1"})


@router.get("/service", responses=gives(ServiceInfo))
def about(caller: Known) -> Response:
    """Say what the service offers this caller."""
    backend = caller.service.backend
    limits = Limits(
        **backend.settings.limits.model_dump(include=set(Limits.__struct_fields__)),
        json_mb=JSON_MB,
        question_characters=LONGEST_QUESTION,
        requests_per_minute=backend.settings.serve.requests_per_minute,
    )
    info = ServiceInfo(
        version=VERSION,
        caller=caller.key.name,
        needs_key=bool(caller.service.keys),
        corpora=_corpora(caller),
        lanes=backend.lanes,
        takes_jobs=backend.takes_jobs(),
        dashboard_url=backend.dashboard_url,
        limits=limits,
    )
    return json_reply(info)


@router.get("/corpora", responses=gives(Corpora))
def corpora(caller: Known) -> Response:
    """List the corpora that this caller may see."""
    return json_reply(Corpora(_corpora(caller)))


@router.post("/session", status_code=204)
async def open_session(caller: Known, request: Request) -> Response:
    """Turn the key into a cookie, which a browser also sends for images and downloads."""
    reply = Response(status_code=204)
    if caller.service.keys:
        if not request.headers.get("authorization", "").lower().startswith("bearer "):  # Or a session need never end.
            raise NoKeyError("a session is opened with the header Authorization: Bearer KEY")
        secure = request.scope["scheme"] == "https" or bool(caller.service.backend.settings.serve.tls_certificate)
        reply.set_cookie(COOKIE, caller.key.session(), SESSION_S, secure=secure, httponly=True, samesite="strict")
        caller.visit.note("session")
    return reply


@router.delete("/session", status_code=204)
async def close_session() -> Response:
    """Make the browser forget its cookie."""
    reply = Response(status_code=204)
    reply.delete_cookie(COOKIE, httponly=True, samesite="strict")
    return reply


def _corpora(caller: Caller) -> list[CorpusInfo]:
    serve, storages = caller.service.backend.settings.serve, caller.corpora()
    return [
        CorpusInfo(
            name,
            storages[name].location,
            caller.key.may_write(name),
            serve.roots_of(name),
            caller.key.may_see_restricted(name),
        )
        for name in sorted(storages)
    ]
