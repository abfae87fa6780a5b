"""Exports as downloads."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from cluster.errors import BusyError, PeciaError
from pipelines.exports.context import ExportContext
from pipelines.exports.download import ExportStream, download
from pipelines.exports.export import Export
from pipelines.exports.formats import Format, Naming
from pipelines.exports.options import ExportOptions
from pipelines.search.filters import Filters, fields_from
from serve_apps.api.access import MayRead
from serve_apps.api.backend import Backend
from serve_apps.api.openapi import gives

MOST_AT_ONCE = 8  # Each holds a thread, a row group of pages and its temporary files.
RETRY_AFTER_S = 5
MEDIA_TYPES = {
    ".md": "text/markdown",
    ".html": "text/html",
    ".hocr": "text/vnd.hocr+html",
    ".json": "application/json",
    ".txt": "text/plain",
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".pdf": "application/pdf",
    ".xml": "application/xml",
    ".jpg": "image/jpeg",
    ".zip": "application/zip",
}

router = APIRouter()
_places = threading.BoundedSemaphore(MOST_AT_ONCE)


class ExportQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter would otherwise export everything.

    format: Format
    doc: list[str] = Field([], description="A document's name, path or id. Default: all.")
    folder: str | None = None
    field: list[str] = Field([], description="NAME=VALUE, of the catalogue.")
    pages: str | None = Field(None, description="Such as 1-5,9,40-.")
    type: list[str] = Field([], description="Only blocks of these types.")
    since: str | None = Field(None, description="Only what was read or corrected since this ISO 8601 date or time.")
    running_heads: bool = True
    name_by: Naming = "path"
    base_url: str | None = Field(None, description="For iiif: the address at which the files will be published.")
    search_url: str | None = Field(None, description="For iiif: the corpus's IIIF address on a service.")


def _scratch(_: MayRead) -> Iterator[Path]:
    """Held until the reply has been sent, or its reader has gone."""
    if not _places.acquire(blocking=False):
        raise BusyError(f"the service makes {MOST_AT_ONCE} exports at once; try again shortly", RETRY_AFTER_S)
    try:
        with TemporaryDirectory(prefix="pecia-export-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    finally:
        _places.release()


Scratch = Annotated[Path, Depends(_scratch)]


@router.get("/v1/corpora/{name}/export", response_class=Response, responses=gives(media="application/octet-stream"))
def export(access: MayRead, query: Annotated[ExportQuery, Query()], scratch: Scratch) -> Response:
    """One file as itself, and several as a zip."""
    access.audit("export", **query.model_dump(exclude_defaults=True))
    backend = access.backend
    urls = query.base_url, query.search_url
    choice = ExportOptions.checked(
        query.format, query.doc, query.pages, query.type, query.since, query.running_heads, *urls
    )
    choice = choice._replace(among=Filters(folder=query.folder, fields=fields_from(query.field)), name_by=query.name_by)
    context = ExportContext(scratch, partial(_one_by_one, backend), backend.settings.limits.page_timeout_s)
    return download_reply(download(Export(access.corpus.catalogue_view, choice), context, query.format))


def download_reply(stream: ExportStream) -> Response:
    headers = {
        "Content-Disposition": _attachment(stream.name),
        "Content-Security-Policy": "sandbox; default-src 'none'",  # Should a browser show it all the same.
        **({} if stream.size is None else {"Content-Length": str(stream.size)}),
    }
    return StreamingResponse(stream.blocks, headers=headers, media_type=MEDIA_TYPES.get(Path(stream.name).suffix))


def _one_by_one(backend: Backend, step: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    for item in items:
        try:
            yield backend.isolated(step, item)
        except PeciaError:
            yield None


def _attachment(name: str) -> str:
    plain = re.sub(r"[^\w .()-]", "_", name, flags=re.ASCII)  # For clients that do not know the second form.
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
