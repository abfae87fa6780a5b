"""The question API's routes. They need no Ray."""

from collections.abc import Callable

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict

from cluster.errors import PeciaError, UsageError
from pipelines.search.corpus import Corpus
from pipelines.search.scope import UnknownDocumentError


class UnknownCorpusError(UsageError):
    pass


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    doc: str | None = None
    top: int | None = None


def question_api(corpus_named: Callable[[str], Corpus]) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    api = FastAPI(title="Pecia", docs_url=None, redoc_url=None)
    # A web page could otherwise reach this port by pointing a host name of its own at loopback.
    api.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @api.post("/v1/corpora/{name}/search")
    def search(name: str, body: Question) -> Response:
        return _json(corpus_named(name).search(**body.model_dump(exclude_none=True)))

    @api.post("/v1/corpora/{name}/ask")
    def ask(name: str, body: Question) -> Response:
        return _json(corpus_named(name).ask(**body.model_dump(exclude_none=True)))

    @api.get("/v1/corpora/{name}/status")
    def status(name: str) -> Response:
        return _json(corpus_named(name).status())

    @api.exception_handler(PeciaError)
    def refuse(_: Request, error: PeciaError) -> Response:
        unknown = isinstance(error, UnknownCorpusError | UnknownDocumentError)
        return JSONResponse({"error": str(error)}, 404 if unknown else 400 if isinstance(error, UsageError) else 500)

    @api.exception_handler(RequestValidationError)
    def refuse_body(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        fields = [part for part in fault["loc"][1:] if isinstance(part, str)]
        shape = 'the body should be JSON like {"question": "..."}, sent with Content-Type: application/json'
        return JSONResponse({"error": f"{fields[0]}: {fault['msg']}" if fields else shape}, 400)

    return api


def _json(result: msgspec.Struct) -> Response:
    return Response(msgspec.json.encode(result), media_type="application/json")
