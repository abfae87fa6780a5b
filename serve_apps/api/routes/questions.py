"""Search, answers and status."""

from collections.abc import AsyncGenerator
from contextlib import nullcontext
from typing import Annotated, Any

from fastapi import APIRouter, Response

from cluster.errors import UsageError
from pipelines.review.page_text import page_text
from pipelines.search.filters import Filters
from pipelines.search.results import EVENT_TYPES, Answer, Hits, PageText, Status, Turn
from serve_apps.api.access import ApiState, CorpusAccess, MayRead, Served
from serve_apps.api.bodies import Body, json_body
from serve_apps.api.openapi import gives, takes
from serve_apps.api.replies import Event, event_reply, json_reply

EXAMPLE = '{"question": "..."}'
_EVENT_NAMES = {kind: name for name, kind in EVENT_TYPES.items()}

router = APIRouter(prefix="/v1/corpora/{name}", tags=["questions"])


class Question(Body, frozen=True):
    question: str
    doc: str | list[str] | None = None
    top: int | None = None
    folder: str | None = None
    fields: dict[str, str | list[str]] | None = None
    pages: str | None = None
    types: list[str] | None = None
    min_confidence: float | None = None

    def arguments(self) -> dict[str, Any]:
        return self._given("question", "doc", "top") | {"filters": Filters(**self._given(*Filters.__struct_fields__))}

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


class SearchQuestion(Question, frozen=True):
    all: bool = False
    after: str | None = None


class AskQuestion(Question, frozen=True):
    stream: bool = False
    follow: bool = False
    history: tuple[Turn, ...] = ()

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"history": self.history}


@router.post("/search", responses=gives(Hits), openapi_extra=takes(SearchQuestion))
async def search(
    access: MayRead, service: Served, body: Annotated[SearchQuestion, json_body(SearchQuestion, EXAMPLE)]
) -> Response:
    """List the passages that best match, or with `all` every page that holds the words."""
    if body.after is not None and not body.all:
        raise UsageError('`after` goes with "all": true')

    def find() -> Hits:
        corpus = access.corpus
        return (
            corpus.search_all(**body.arguments(), after=body.after) if body.all else corpus.search(**body.arguments())
        )

    hits = await service.questions.take(find)
    access.audit("search")
    return json_reply(hits)


@router.post("/ask", responses=gives(Answer, media="text/event-stream"), openapi_extra=takes(AskQuestion))
async def ask(
    access: MayRead, service: Served, body: Annotated[AskQuestion, json_body(AskQuestion, EXAMPLE)]
) -> Response:
    """Answer a question, with citations and coverage. With `stream` or `follow`, the reply is a stream of events."""
    if body.stream or body.follow:
        reply = await event_reply(_answers(access, service, body))
    else:
        reply = json_reply(await service.questions.take(lambda: access.corpus.ask(**body.arguments())))
    access.audit("ask")
    return reply


@router.get("/page", responses=gives(PageText))
def page(access: MayRead, doc: str, page: int) -> Response:
    """Give a page as Markdown. `doc` is its document's name, path, identifier or id."""
    found = page_text(access.corpus, doc, page)
    access.audit("text", doc_id=found.doc_id, page=page)
    return json_reply(found)


@router.get("/status", responses=gives(Status))
def status(access: MayRead) -> Response:
    """Say how much is read, and what failed."""
    return json_reply(access.corpus.status())


async def _answers(access: CorpusAccess, service: ApiState, body: AskQuestion) -> AsyncGenerator[Event, None]:
    """A followed question gives its turn back with its first answer, and goes on in a thread kept for the purpose."""
    questions, followed = service.questions, service.followed
    async with followed.turn() if body.follow else nullcontext():
        async with questions.turn():
            corpus = await questions.run(lambda: access.corpus)
            events = await questions.run(lambda: corpus.stream(**body.arguments(), follow=body.follow))
            while not isinstance(event := await questions.run(lambda: next(events)), Answer):
                yield _EVENT_NAMES[type(event)], event
        yield _EVENT_NAMES[Answer], event
        while body.follow and (later := await followed.run(lambda: next(events, None))):
            yield _EVENT_NAMES[type(later)], later
