"""OpenAI's protocol for chat, with a corpus's name as the model."""

import secrets
import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from msgspec import Struct

from cluster.errors import UsageError
from pipelines.answers.wording import as_message
from pipelines.search.results import Answer, Citation, Turn
from pipelines.store.coverage import Coverage
from serve_apps.api.access import Known, Served
from serve_apps.api.bodies import json_body
from serve_apps.api.openapi import gives, takes
from serve_apps.api.replies import json_reply
from serve_apps.api.routes.questions import Question

EXAMPLE = '{"model": "CORPUS", "messages": [{"role": "user", "content": "..."}]}'
NO_TOKENS = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}

router = APIRouter(prefix="/v1", tags=["other programs"])


class ChatPart(Struct, frozen=True):
    type: str
    text: str = ""


class ChatMessage(Struct, frozen=True):
    role: str
    content: str | list[ChatPart] | None = None

    @property
    def text(self) -> str:
        parts = [ChatPart("text", self.content)] if isinstance(self.content, str) else self.content or []
        return "\n".join(part.text for part in parts if part.type == "text")


class ChatRequest(Struct, frozen=True):
    """Other fields, such as `temperature`, are ignored. Those after `stream` are as in `/ask`."""

    model: str
    messages: list[ChatMessage]
    stream: bool | None = False
    doc: str | list[str] | None = None
    folder: str | None = None
    fields: dict[str, str | list[str]] | None = None
    pages: str | None = None


class ChatCompletion(Struct, frozen=True, omit_defaults=True):
    id: str
    object: Literal["chat.completion", "chat.completion.chunk"]
    created: int
    model: str
    choices: list[dict[str, Any]]
    usage: dict[str, int] | None = None
    citations: list[Citation] | None = None
    coverage: Coverage | None = None


class ChatModel(Struct, frozen=True):
    id: str
    object: str = "model"
    created: int = 0
    owned_by: str = "pecia"


class ChatModels(Struct, frozen=True):
    data: list[ChatModel]
    object: str = "list"


@router.get("/models", responses=gives(ChatModels))
async def list_models(caller: Known) -> Response:
    """List the corpora, as OpenAI's clients list models."""
    return json_reply(ChatModels(list(map(ChatModel, caller.corpora()))))


@router.get("/models/{name}", responses=gives(ChatModel))
async def show_model(caller: Known, name: str) -> Response:
    """Say that a corpus is here, as OpenAI's clients ask after a model."""
    return json_reply(ChatModel(caller.access(name).name))


@router.post(
    "/chat/completions", responses=gives(ChatCompletion, media="text/event-stream"), openapi_extra=takes(ChatRequest)
)
async def complete(
    caller: Known, service: Served, body: Annotated[ChatRequest, json_body(ChatRequest, EXAMPLE)]
) -> Response:
    """Answer the last message from the corpus that `model` names, with citations and coverage."""
    access = caller.access(body.model)
    *history, last = _turns(body.messages)
    arguments = Question(last.question, body.doc, None, body.folder, body.fields, body.pages).arguments()
    answer = await service.questions.take(lambda: access.corpus.ask(**arguments, history=history))
    access.audit("ask")
    start = ChatCompletion(f"chatcmpl-{secrets.token_hex(12)}", "chat.completion", int(time.time()), body.model, [])
    if body.stream:
        return StreamingResponse(_events(start, answer), media_type="text/event-stream")
    return json_reply(_last(start, answer, "message", {"role": "assistant", "content": as_message(answer)}))


def _turns(messages: list[ChatMessage]) -> list[Turn]:
    turns: list[Turn] = []
    for message in messages:
        if message.role == "user":
            turns.append(Turn(message.text))
        elif message.role == "assistant" and turns:
            turns[-1] = Turn(turns[-1].question, message.text)
    if not turns or turns[-1].answer is not None:
        raise UsageError("the messages must end with a question, whose role is user")
    return turns


def _events(start: ChatCompletion, answer: Answer) -> Iterator[bytes]:
    """The protocol cannot take words back, so nothing is sent before its citations have been checked."""
    start = msgspec.structs.replace(start, object="chat.completion.chunk")
    deltas = [
        {"role": "assistant", "content": ""},
        *({"content": line} for line in as_message(answer).splitlines(True)),
    ]
    chunks = [
        msgspec.structs.replace(start, choices=[{"index": 0, "delta": one, "finish_reason": None}]) for one in deltas
    ]
    for chunk in (*chunks, _last(start, answer, "delta", {})):
        yield b"data: %b\n\n" % msgspec.json.encode(chunk)
    yield b"data: [DONE]\n\n"


def _last(start: ChatCompletion, answer: Answer, key: str, message: dict[str, str]) -> ChatCompletion:
    choice = {"index": 0, key: message, "finish_reason": "stop"}
    return msgspec.structs.replace(
        start, choices=[choice], usage=NO_TOKENS, citations=answer.citations, coverage=answer.coverage
    )
