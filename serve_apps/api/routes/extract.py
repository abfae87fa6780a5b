"""Fields, or like tables, from every document as one file."""

from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response

from pipelines.exports.download import ExportStream, file_stream
from pipelines.exports.names import safe_part
from pipelines.extraction.extraction import Extraction, Runner
from pipelines.extraction.fields import Field
from pipelines.extraction.files import write_sheet
from pipelines.extraction.request import ExtractionRequest, SheetFormat
from pipelines.extraction.sheets import Sheet
from pipelines.search.filters import Filters, checked_docs
from serve_apps.api.access import CorpusAccess, MayRead, Served
from serve_apps.api.bodies import Body, json_body
from serve_apps.api.middleware.admission import ConcurrencyLimiter
from serve_apps.api.openapi import gives, takes
from serve_apps.api.replies import Event, event_reply
from serve_apps.api.routes.exports import Scratch, download_reply

EXAMPLE = '{"wanted": [{"name": "total", "type": "number"}]}'

router = APIRouter(tags=["extraction"])


class ExtractionOrder(Body, frozen=True):
    wanted: list[Field] | None = None
    tables: str | None = None  # A query, in place of `wanted`.
    format: SheetFormat = "csv"
    stream: bool = False
    doc: str | list[str] | None = None
    folder: str | None = None
    fields: dict[str, str | list[str]] | None = None
    pages: str | None = None


@router.post(
    "/v1/corpora/{name}/extract",
    response_class=Response,
    responses=gives(media="application/octet-stream"),
    openapi_extra=takes(ExtractionOrder),
)
async def extract(
    access: MayRead,
    service: Served,
    order: Annotated[ExtractionOrder, json_body(ExtractionOrder, EXAMPLE)],
    scratch: Scratch,
) -> Response:
    """Give the file. With `stream`, only do the work and tell of its progress; the file is then quick to fetch."""
    filters = Filters(folder=order.folder, fields=order.fields or {}, pages=order.pages)
    request = ExtractionRequest.checked(order.wanted, order.tables, checked_docs(order.doc or ()), filters)
    access.audit("extract", doc=order.doc, folder=order.folder)  # Fields are questions, whose text is never logged.
    limiter = service.extractions
    if order.stream:
        return await event_reply(_progress(access, request, limiter))
    return download_reply(await limiter.take(lambda: _file(access, request, order.format, scratch)))


def _opened(access: CorpusAccess, request: ExtractionRequest) -> tuple[Extraction, Runner]:
    method, runner = access.backend.extractor(needs_model=not request.is_for_tables)
    return Extraction(access.corpus.catalogue_view, request, method), runner


async def _progress(
    access: CorpusAccess, request: ExtractionRequest, limiter: ConcurrencyLimiter
) -> AsyncGenerator[Event, None]:
    """When the listener leaves, the run is dropped, and that stops it."""
    async with limiter.turn():
        extraction, runner = await limiter.run(lambda: _opened(access, request))
        reports = extraction.run(runner)
        while progress := await limiter.run(lambda: next(reports, None)):
            yield "progress", progress


def _file(access: CorpusAccess, request: ExtractionRequest, format: SheetFormat, scratch: Path) -> ExportStream:
    extraction, runner = _opened(access, request)
    for _ in extraction.run(runner):
        pass
    path = scratch / "sheet"
    write_sheet(Sheet(extraction), format, path)
    kind = "tables" if request.is_for_tables else "fields"
    return file_stream(f"{safe_part(access.corpus.catalogue_view.storage.name)}-{kind}.{format}", path)
