"""The question API's routes. They need no Ray."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException

from cluster.errors import PeciaError, UsageError
from pipelines.answers.events import event_bytes
from pipelines.search.corpus import Corpus
from pipelines.search.filters import Filters
from pipelines.search.results import EVENT_TYPES, AnswerEvent
from pipelines.search.scope import UnknownDocumentError

_EVENT_NAMES = {kind: name for name, kind in EVENT_TYPES.items()}


class UnknownCorpusError(UsageError):
    pass


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    doc: str | list[str] | None = None
    top: int | None = None
    folder: str | None = None
    fields: dict[str, str] | None = None
    pages: str | None = None
    types: list[str] | None = None
    min_confidence: float | None = None

    def arguments(self) -> dict[str, Any]:
        filters = Filters(**self.model_dump(include=set(Filters.__struct_fields__), exclude_none=True))
        return self.model_dump(include={"question", "doc", "top"}, exclude_none=True) | {"filters": filters}


class SearchQuestion(Question):
    all: bool = False
    after: str | None = None


class AskQuestion(Question):
    stream: bool = False
    follow: bool = False


def question_api(corpus_named: Callable[[str], Corpus]) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    api = FastAPI(title="Pecia", docs_url=None, redoc_url=None)
    # A web page could otherwise reach this port by pointing a host name of its own at loopback.
    api.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @api.post("/v1/corpora/{name}/search")
    def search(name: str, body: SearchQuestion) -> Response:
        if body.all:
            return _json(corpus_named(name).search_all(**body.arguments(), after=body.after))
        if body.after is not None:
            raise UsageError('`after` goes with "all": true')
        return _json(corpus_named(name).search(**body.arguments()))

    @api.post("/v1/corpora/{name}/ask")
    def ask(name: str, body: AskQuestion) -> Response:
        if not (body.stream or body.follow):
            return _json(corpus_named(name).ask(**body.arguments()))
        events = corpus_named(name).stream(**body.arguments(), follow=body.follow)
        first = next(events)  # While a wrong call can still be given its status.
        lines = _event_stream(chain([first], events))
        return StreamingResponse(lines, media_type="text/event-stream", headers={"Cache-Control": "no-store"})

    @api.get("/v1/corpora/{name}/status")
    def status(name: str) -> Response:
        return _json(corpus_named(name).status())

    @api.exception_handler(PeciaError)
    def refuse(_: Request, error: PeciaError) -> Response:
        unknown = isinstance(error, UnknownCorpusError | UnknownDocumentError)
        return _json(_error(error), 404 if unknown else 400 if isinstance(error, UsageError) else 500)

    @api.exception_handler(HTTPException)
    def refuse_route(request: Request, error: HTTPException) -> Response:
        return _json(_error(f"{error.detail}: {request.method} {request.url.path}"), error.status_code)

    @api.exception_handler(RequestValidationError)
    def refuse_body(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        fields = [part for part in fault["loc"][1:] if isinstance(part, str)]
        shape = 'the body should be JSON like {"question": "..."}, sent with Content-Type: application/json'
        return _json(_error(f"{fields[0]}: {fault['msg']}" if fields else shape), 400)

    return api


def _event_stream(events: Iterator[AnswerEvent]) -> Iterator[bytes]:
    try:
        for event in events:
            yield event_bytes(_EVENT_NAMES[type(event)], msgspec.json.encode(event))
    except PeciaError as error:
        yield event_bytes("error", msgspec.json.encode(_error(error)))


def _error(cause: object) -> dict[str, str]:
    return {"error": str(cause).encode(errors="backslashreplace").decode()}


def _json(result: msgspec.Struct | dict[str, str], status: int = 200) -> Response:
    return Response(msgspec.json.encode(result), status, media_type="application/json")
