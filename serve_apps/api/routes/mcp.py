"""The Model Context Protocol over HTTP. It keeps no sessions, so any replica can take any request."""

from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from cluster.errors import NotFoundError
from pipelines.review.page_text import doc_id_of, page_text
from pipelines.search.filters import Filters
from pipelines.search.results import Answer, Hits, PageText, Status, Turn
from serve_apps.api.access import ApiState, Caller, CorpusAccess, Known
from serve_apps.api.routes.documents import drawn

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

    from pipelines.corpus import Corpus

router = APIRouter(tags=["other programs"])
_caller: ContextVar[Caller] = ContextVar("caller")


@router.post("/mcp", response_class=Response)
async def mcp(caller: Known) -> Response:
    """Take a message of the Model Context Protocol. Its tools are those of `pecia mcp`."""
    return _Exchange(await run_in_threadpool(_server), caller)


class _Exchange(Response):
    """The SDK reads the request and writes the reply."""

    def __init__(self, server: "Server", caller: Caller) -> None:
        super().__init__()
        self._server, self._caller = server, caller

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        _caller.set(self._caller)
        manager = StreamableHTTPSessionManager(self._server, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)


@cache
def _server() -> "Server":
    from serve_apps.mcp_server import make_server  # The SDK takes a second to import, and most services never need it.

    return make_server(_CallersArchives())._lowlevel_server


class _CallersArchives:
    def names(self) -> list[str]:
        return list(_caller.get().corpora())

    def open(self, name: str) -> "_ServedArchive":
        caller = _caller.get()
        try:
            return _ServedArchive(caller.access(name), caller.service)
        except NotFoundError:
            caller.visit.note("refused")  # The reply's status does not show it.
            raise


class _ServedArchive:
    """With the limits and the audit of the routes that do the same."""

    def __init__(self, access: CorpusAccess, service: ApiState) -> None:
        self._access, self._service = access, service

    @property
    def _corpus(self) -> "Corpus":
        return self._access.corpus

    async def search(self, query: str, docs: list[str] | None, top: int, filters: Filters) -> Hits:
        self._access.audit("search")
        return await self._service.questions.take(lambda: self._corpus.search(query, docs, top, filters))

    async def search_all(
        self, query: str, docs: list[str] | None, top: int, filters: Filters, after: str | None
    ) -> Hits:
        self._access.audit("search")
        return await self._service.questions.take(lambda: self._corpus.search_all(query, docs, top, filters, after))

    async def ask(self, question: str, docs: list[str] | None, filters: Filters, history: list[Turn]) -> Answer:
        self._access.audit("ask")
        return await self._service.questions.take(
            lambda: self._corpus.ask(question, docs, filters=filters, history=history)
        )

    async def page_text(self, doc: str, page: int) -> PageText:
        found = await run_in_threadpool(lambda: page_text(self._corpus, doc, page))
        self._access.audit("text", doc_id=found.doc_id, page=page)
        return found

    async def page_image(self, doc: str, page: int, side: int) -> bytes:
        doc_id = await run_in_threadpool(lambda: doc_id_of(self._corpus, doc))
        return await drawn(self._access, self._service, doc_id, page, side)

    async def status(self) -> Status:
        return await run_in_threadpool(lambda: self._corpus.status())
