"""Looking at documents and their pages."""

import os
from collections.abc import Sequence
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query, Response
from msgspec import Meta
from pydantic import SecretStr

from pipelines.review.document_list import Details, DocumentList, Sort, details, document_in, document_list
from pipelines.review.image import page_jpeg, shard_of
from pipelines.review.view import PageView, page_view
from serve_apps.api.access import ApiState, CorpusAccess, MayRead, Served
from serve_apps.api.bodies import Body, json_body
from serve_apps.api.middleware.admission import ConcurrencyLimiter
from serve_apps.api.openapi import gives, takes
from serve_apps.api.replies import json_reply

MOST_IMAGES_AT_ONCE = 4
MOST_IMAGES_QUEUED = 128
# A document's id is the hash of its bytes, so an image never changes. The hour bounds how long one outlives a removal.
IMAGE_HEADERS = {"Cache-Control": "private, max-age=3600", "Vary": "Authorization, Cookie"}

Offset = Annotated[int, Query(ge=0, le=10**9, description="How many to skip.")]

router = APIRouter(prefix="/v1/corpora/{name}/documents", tags=["documents"])


class Unlocking(Body, frozen=True):
    password: str
    side: Annotated[int, Meta(ge=32, le=4000)] = 1800


@router.get("", responses=gives(DocumentList))
def list_documents(
    access: MayRead,
    containing: Annotated[str, Query(description="A part of a name, in any case.")] = "",
    sort: Sort = "newest",
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Response:
    """List documents, each with a strip of its pages by lane and state."""
    return json_reply(document_list(access.corpus.catalogue_view, containing, sort, offset, limit))


@router.get("/{doc_id}", responses=gives(Details))
def show_document(
    access: MayRead, doc_id: str, offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=5000)] = 500
) -> Response:
    """Describe a document, with the lane and state of `limit` of its pages."""
    return json_reply(details(access.corpus.catalogue_view, doc_id, offset, limit))


@router.get("/{doc_id}/pages/{page}", responses=gives(PageView))
def show_page(access: MayRead, doc_id: str, page: int) -> Response:
    """Give a page's reading and how it came about."""
    return json_reply(page_view(access.corpus, doc_id, page, access.backend.lanes))


@router.get("/{doc_id}/pages/{page}/image", response_class=Response, responses=gives(media="image/jpeg"))
async def show_image(
    access: MayRead,
    service: Served,
    doc_id: str,
    page: int,
    side: Annotated[int, Query(ge=32, le=4000, description="The most pixels of the longer side.")] = 1800,
) -> Response:
    """Draw a page from its source file, whether or not it has been read."""
    return Response(await drawn(access, service, doc_id, page, side), media_type="image/jpeg", headers=IMAGE_HEADERS)


@router.post(
    "/{doc_id}/pages/{page}/image",
    response_class=Response,
    responses=gives(media="image/jpeg"),
    openapi_extra=takes(Unlocking),
)
async def show_locked_image(
    access: MayRead, service: Served, doc_id: str, page: int, body: Annotated[Unlocking, json_body(Unlocking)]
) -> Response:
    """Draw a page of an encrypted PDF. Neither the password nor the image is kept."""
    jpeg = await drawn(access, service, doc_id, page, body.side, [SecretStr(body.password)])
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})


async def drawn(
    access: CorpusAccess, service: ApiState, doc_id: str, page: int, side: int, passwords: Sequence[SecretStr] = ()
) -> bytes:
    def draw() -> bytes:
        backend = access.backend
        with access.corpus.catalogue_view.now() as catalogue:
            document = document_in(catalogue, doc_id, page)
        return backend.isolated(
            page_jpeg, shard_of(access.storage, document, page), side, backend.settings.limits.page_timeout_s, passwords
        )

    jpeg = await _drawing(service).take(draw)
    access.audit("image", doc_id=doc_id, page=page)
    return jpeg


@cache
def _drawing(_: ApiState) -> ConcurrencyLimiter:
    """One for each replica, so that a list of thumbnails takes neither all the cores nor the other routes' threads."""
    return ConcurrencyLimiter("page images", min(os.cpu_count() or 1, MOST_IMAGES_AT_ONCE), MOST_IMAGES_QUEUED)
