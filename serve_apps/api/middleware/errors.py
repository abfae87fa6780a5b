"""Turns errors into replies."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from cluster.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    PeciaError,
    TooLargeError,
    UsageError,
)
from pipelines.search.scope import UnknownDocumentError
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import DamagedError, StoreError
from serve_apps.api.replies import json_reply, refusal

OUTAGE_RETRY_S = 5
OPENAI_PATHS = ("/v1/chat/", "/v1/models")


class NoKeyError(ForbiddenError):
    """The caller has not shown who they are."""


_STATUSES: dict[type, int] = {
    NoKeyError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    UnknownDocumentError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    UsageError: 400,
    BusyError: 429,
    DamagedError: 500,
    OutdatedError: 500,
    StoreError: 503,
    PeciaError: 500,
}


def refused(error: PeciaError, path: str = "") -> Response:
    status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status in (429, 503):
        headers["Retry-After"] = str(error.retry_after_s if isinstance(error, BusyError) else OUTAGE_RETRY_S)
    if path.startswith(OPENAI_PATHS):  # Those clients look for the message one level down.
        return json_reply({"error": {"message": refusal(error).error, "type": type(error).__name__}}, status, headers)
    return json_reply(refusal(error), status, headers)


def handle_errors(api: FastAPI) -> None:
    @api.exception_handler(PeciaError)
    async def refuse(request: Request, error: PeciaError) -> Response:
        return refused(error, request.url.path)

    @api.exception_handler(HTTPException)
    async def refuse_route(request: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, PeciaError):  # FastAPI wraps what is raised while it reads a body.
            return refused(error.__cause__)
        message = f"{error.detail.rstrip('.')}: {request.method} {request.url.path}"
        return json_reply(refusal(message), error.status_code, error.headers)

    @api.exception_handler(RequestValidationError)
    async def refuse_parameter(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        name = next((part for part in fault["loc"][1:] if isinstance(part, str)), "the query")
        return refused(UsageError(f"{name}: {fault['msg']}"))

    @api.exception_handler(ClientDisconnect)
    async def note_break(*_: object) -> Response:
        return refused(UsageError("the request was broken off"))

    @api.exception_handler(Exception)
    async def own_up(*_: object) -> Response:
        return json_reply(refusal("the service met a fault of its own; its log has the cause"), 500)
