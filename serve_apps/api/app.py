"""Puts the API together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Response
from starlette.concurrency import run_in_threadpool

from serve_apps.api.access import ApiState
from serve_apps.api.backend import Backend
from serve_apps.api.keys import Keys
from serve_apps.api.middleware.audit import Audit
from serve_apps.api.middleware.errors import handle_errors
from serve_apps.api.middleware.guard import Guard
from serve_apps.api.openapi import describe, gives
from serve_apps.api.replies import json_reply
from serve_apps.api.routes import (
    chat,
    documents,
    exports,
    extract,
    iiif,
    jobs,
    maintenance,
    mcp,
    parse,
    questions,
    report,
    review,
    service,
    uploads,
)
from serve_apps.api.schemas import Refusal
from serve_apps.web import routes as web

ROUTES = (
    service,
    questions,
    chat,
    mcp,
    jobs,
    uploads,
    parse,
    maintenance,
    documents,
    review,
    exports,
    extract,
    iiif,
    report,
    web,
)


def make_api(backend: Backend, keys: Keys) -> FastAPI:
    """Of the backend, only `settings` is used before the first request."""
    audit = Audit(lambda: backend.corpora())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(audit.flush)

    # With no `openapi_url` there are none of FastAPI's documentation pages, which load scripts from other hosts.
    api = FastAPI(
        title="Pecia", version=service.VERSION, openapi_url=None, lifespan=lifespan, responses=gives(Refusal, "default")
    )
    api.state.service = ApiState(backend, keys)
    api.add_middleware(Guard, audit, bool(keys))
    handle_errors(api)

    @api.get("/openapi.json", include_in_schema=False)
    @api.get("/v1/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return json_reply(describe(api))

    for module in ROUTES:
        api.include_router(module.router)
    return api
