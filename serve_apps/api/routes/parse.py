"""One file in, its pages out."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Header, Query, Request, Response

from cluster.errors import TooLargeError, UsageError
from cluster.settings import LANES, Quality
from pipelines.job_records.orders import Order
from pipelines.layout.markdown import to_markdown, to_text
from pipelines.model.reading import Reading
from serve_apps.api.access import Known
from serve_apps.api.backend import Backend
from serve_apps.api.openapi import BINARY, gives, takes
from serve_apps.api.replies import json_reply
from serve_apps.api.schemas import MB, Parsed, ParsedPage

FORM_BYTES = 16_000  # Room for what a form adds to its file.
_FORM = {"file": {"type": "string", "format": "binary"}, "password": {"type": "array", "items": {"type": "string"}}}
_BODIES = BINARY | {"multipart/form-data": {"schema": {"type": "object", "properties": _FORM, "required": ["file"]}}}

Listed = Annotated[list[str] | None, Query(description="Repeated, or with commas between.")]

router = APIRouter(tags=["parsing"])


@router.post("/v1/parse", responses=gives(Parsed), openapi_extra=takes(_BODIES))
async def parse(
    caller: Known,
    request: Request,
    lanes: Listed = None,
    quality: Quality | None = None,
    languages: Listed = None,
    pecia_password: Annotated[list[str] | None, Header(description="Tried on an encrypted PDF.")] = None,
) -> Response:
    """Read one file and give its pages. Nothing is stored."""
    if unknown := sorted(request.query_params.keys() - {"lanes", "quality", "languages"}):
        raise UsageError(
            f"the query takes lanes, quality and languages, not {unknown[0]!r}; "
            "a password goes in the form, or in the header Pecia-Password"
        )
    if unknown := sorted(set(_items(lanes)) - set(LANES)):
        raise UsageError(f"{unknown[0]!r} is not a lane; the lanes are {', '.join(LANES)}")
    order = msgspec.convert({"lanes": _items(lanes) or None, "quality": quality, "languages": _items(languages)}, Order)
    # Starlette takes headers for Latin-1, and terminals send UTF-8.
    passwords = [password.encode("latin-1").decode(errors="replace") for password in pecia_password or ()]
    backend, parses = caller.service.backend, caller.service.parses
    limit_mb = backend.settings.limits.parse_mb
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    request.state.body.allow(limit_mb, "limits.parse_mb", spare_bytes=FORM_BYTES if is_form else 0)
    async with parses.turn():  # Before the body is read, which bounds memory.
        data, more = await _form(request) if is_form else (await request.body(), [])
        if len(data) > limit_mb * MB:
            raise TooLargeError(f"the file is larger than {limit_mb:g} MB, which is limits.parse_mb")
        if not data:
            raise UsageError("the file is empty; send it as `curl -F file=@FILE` or `curl --data-binary @FILE` does")
        reply = await parses.run(lambda: json_reply(_parsed(backend, data, order, passwords + more)))
    caller.visit.note("parse", size=len(data))
    return reply


async def _form(request: Request) -> tuple[bytes, list[str]]:
    async with request.form(max_files=1, max_fields=100) as form:
        fields = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
        files = [value for _, value in form.multi_items() if not isinstance(value, str)]
        if not files:
            raise UsageError("the form has no file; send it as `curl -F file=@FILE` does")
        if unknown := [name for name, _ in fields if name != "password"]:
            raise UsageError(f"the form takes a file and `password`, not {unknown[0]!r}; options go in the query")
        return await files[0].read(), [value for _, value in fields]


def _items(lists: list[str] | None) -> list[str]:
    return ",".join(lists or ()).lower().replace(",", " ").split()


def _parsed(backend: Backend, data: bytes, order: Order, passwords: list[str]) -> Parsed:
    found, readings = backend.parse(data, order, passwords)
    if found.error:
        raise (TooLargeError if found.error_code == "too_large" else UsageError)(f"cannot read the file: {found.error}")
    return Parsed(found.doc_id, found.size, found.metadata, [_page(reading) for reading in readings])


def _page(reading: Reading) -> ParsedPage:
    content, facts = reading.content, reading.facts
    return ParsedPage(
        page=reading.page,
        status=reading.status,
        lane=reading.lane,
        confidence=content.confidence,
        text=to_text(content.blocks),
        markdown=to_markdown(content.blocks),
        blocks=content.blocks,
        label=facts.label if facts else None,
        width_pt=facts.width_pt if facts else None,
        height_pt=facts.height_pt if facts else None,
        language=content.language,
        model=content.model,
        revision=content.revision,
        route_reasons=reading.route.reasons,
        doubts=content.doubts,
        error=reading.error,
        error_code=reading.error_code,
    )
