"""IIIF: manifests, page images, text and search, for a library's viewer."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from cluster.errors import NotFoundError, UsageError
from pipelines.exports.context import ExportContext
from pipelines.exports.description import Description
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats import alto
from pipelines.exports.iiif import addresses as files
from pipelines.exports.iiif import drawing, image_requests, images, search
from pipelines.exports.iiif.addresses import Addresses
from pipelines.exports.iiif.annotations import text_page
from pipelines.exports.iiif.collection import PART_DOCUMENTS, collection, collection_of_parts, part_count
from pipelines.exports.iiif.images import Size
from pipelines.exports.iiif.manifest import ManifestWriter, PageImage, manifest_reference
from pipelines.exports.iiif.values import PRESENTATION, Json
from pipelines.exports.options import ExportOptions
from pipelines.exports.page import ExportPage
from pipelines.review.document_list import document_in, document_list
from pipelines.review.image import shard_of
from serve_apps.api.access import ApiState, CorpusAccess, MayView, Served
from serve_apps.api.openapi import gives
from serve_apps.api.replies import json_reply
from serve_apps.api.routes.documents import IMAGE_HEADERS

JSON, JPEG = gives(media="application/ld+json"), gives(media="image/jpeg")
PAGE = "/{doc_id}/pages/{page}"
IGNORED = ("motivation", "date", "user")

router = APIRouter(prefix="/v1/corpora/{name}/iiif", tags=["iiif"], default_response_class=Response)


async def _corpus_url(access: MayView, request: Request) -> str:
    serve = access.backend.settings.serve
    scheme = "https" if serve.tls_certificate else request.url.scheme
    service = serve.iiif.url or f"{scheme}://{request.url.netloc}"
    return service + router.prefix.format(name=quote(access.name, safe=""))


CorpusUrl = Annotated[str, Depends(_corpus_url)]


@router.get(f"/{files.COLLECTION}", responses=JSON)
def show_collection(access: MayView, url: CorpusUrl) -> Response:
    """List the corpus's manifests, or the parts of that list if it is long."""
    manifests, total = _manifests(access, url, 1)
    if parts := part_count(total):
        return _reply(collection_of_parts(url, access.name, parts))
    return _reply(collection(url, access.name, manifests))


@router.get("/collection-{part}.json", responses=JSON)
def show_collection_part(access: MayView, url: CorpusUrl, part: int) -> Response:
    """List a part of the corpus's manifests."""
    manifests, total = _manifests(access, url, max(part, 1))
    if not 1 <= part <= part_count(total):
        raise NotFoundError(f"the collection has no part {part}")
    return _reply(collection(url, access.name, manifests, part))


@router.get(f"/{{doc_id}}/{files.MANIFEST}", responses=JSON)
def show_manifest(access: MayView, url: CorpusUrl, doc_id: str) -> Response:
    """Describe a document and its pages, in the Presentation API 3."""
    document = _document(access, doc_id)
    manifest = ManifestWriter(document.description, _addresses(url, doc_id))

    def canvas(page: ExportPage) -> bytes:
        size = Size.of(page.facts) if page.facts else None
        return manifest.canvas(page, PageImage(size, image_requests.PROFILE))

    def parts() -> Iterator[bytes]:
        yield manifest.start()
        yield from (b"".join(map(canvas, group)) for group in document.groups())
        yield manifest.end()

    access.audit("manifest", doc_id=doc_id)
    return StreamingResponse(parts(), headers=_json_ld(PRESENTATION))


@router.get("/{doc_id}/search/{version}", responses=JSON)
async def search_document(
    access: MayView,
    service: Served,
    request: Request,
    url: CorpusUrl,
    doc_id: str,
    version: Literal["1", "2"],
    q: str = "",
    after: str | None = None,
) -> Response:
    """Find words in a document, in Content Search 1 or 2."""
    query = search.SearchQuery(q, after, [name for name in IGNORED if name in request.query_params])
    present = search.search_1 if version == "1" else search.search_2

    def find() -> Json:
        document = _document(access, doc_id)
        if not q.strip():
            raise UsageError("give the words to find as `q`")
        found = access.corpus.search_all(q, doc_id, search.PAGES_PER_REPLY, after=after)
        return present(document, _addresses(url, doc_id), query, found)

    reply = await service.viewers_searches.take(find)
    access.audit("search")
    return json_reply(reply)


@router.get(f"{PAGE}/{files.TEXT}", responses=JSON)
def show_text(access: MayView, url: CorpusUrl, doc_id: str, page: int) -> Response:
    """Give a page's lines as annotations."""
    (read,) = _document(access, doc_id, page).pages([page])
    access.audit("text", doc_id=doc_id, page=page)
    return _reply(text_page(read, _addresses(url, doc_id)))


@router.get(f"{PAGE}/{files.ALTO}", responses=gives(media="application/xml"))
def show_alto(access: MayView, doc_id: str, page: int) -> Response:
    """Give a page's words as ALTO."""
    document = _document(access, doc_id, page)
    (read,) = document.pages([page])
    with TemporaryDirectory(prefix="pecia-alto-") as folder:
        context = ExportContext(Path(folder), map, access.backend.settings.limits.page_timeout_s)
        xml = alto.page_file(document, read, context).path.read_bytes()
    access.audit("text", doc_id=doc_id, page=page)
    return Response(xml, media_type="application/xml")


@router.get(PAGE, status_code=303)
def find_image_info(access: MayView, url: CorpusUrl, doc_id: str, page: int) -> Response:
    """Lead to the description of a page's image."""
    _document(access, doc_id, page)
    return RedirectResponse(f"{_addresses(url, doc_id).page(page)}/{files.INFO}", 303)


@router.get(f"{PAGE}/{files.INFO}", responses=JSON)
async def show_image_info(access: MayView, service: Served, url: CorpusUrl, doc_id: str, page: int) -> Response:
    """Describe a page's image, in the Image API 3."""
    whole = await service.viewers_images.take(lambda: _size(access, _document(access, doc_id, page), page))
    info = images.image_info(_addresses(url, doc_id).page(page), image_requests.PROFILE, whole)
    return _reply(info | {"extraFeatures": image_requests.EXTRA_FEATURES}, images.CONTEXT)


@router.get(f"{PAGE}/{files.THUMBNAIL}", responses=JPEG)
async def show_thumbnail(access: MayView, service: Served, doc_id: str, page: int) -> Response:
    """Draw a page small."""
    return await _image(access, service, doc_id, page, "full", f"!{images.THUMBNAIL_PX},{images.THUMBNAIL_PX}")


@router.get(PAGE + "/{region}/{size}/{rotation}/{quality}", responses=JPEG)
async def show_image(
    access: MayView, service: Served, doc_id: str, page: int, region: str, size: str, rotation: str, quality: str
) -> Response:
    """Draw a region of a page, in the Image API 3."""
    if (rotation, quality) != ("0", "default.jpg"):
        raise UsageError(f"an image's address ends with /0/default.jpg, and not /{rotation}/{quality}")
    return await _image(access, service, doc_id, page, region, size)


async def _image(access: CorpusAccess, service: ApiState, doc_id: str, page: int, region: str, size: str) -> Response:
    def cut_out() -> bytes:
        document = _document(access, doc_id, page)  # Before the cache, which knows nothing of restrictions.
        whole = _size(access, document, page)
        cut = image_requests.requested_cut(whole, region, size)
        scale, cuts = drawing.drawn_with(cut, whole)

        def draw() -> list[bytes]:
            shard, limit_s = shard_of(access.storage, document.state, page), backend.settings.limits.page_timeout_s
            return backend.isolated(drawing.draw, shard, whole, scale, cuts, limit_s)

        return service.image_cache.get((doc_id, page, cuts), draw)[cuts.index(cut)]

    backend = access.backend
    jpeg = await service.viewers_images.take(cut_out)
    access.audit("image", doc_id=doc_id, page=page)
    return Response(jpeg, media_type="image/jpeg", headers=IMAGE_HEADERS)


def _size(access: CorpusAccess, document: ExportDocument, page: int) -> Size:
    """Until the page is read, only its source can tell."""
    (read,) = document.pages([page])
    if read.facts:
        return Size.of(read.facts)
    shard = shard_of(access.storage, document.state, page)
    return access.backend.isolated(drawing.measure, shard, access.backend.settings.limits.page_timeout_s)


def _document(access: CorpusAccess, doc_id: str, page: int | None = None) -> ExportDocument:
    view = access.corpus.catalogue_view
    with view.now() as catalogue:
        state = document_in(catalogue, doc_id, page)
    if not state.pages:
        raise NotFoundError(f"{state.title} has no pages to show, as it would not open")
    return ExportDocument(view, doc_id, doc_id, ExportOptions.checked("json"))


def _addresses(url: str, doc_id: str) -> Addresses:
    return Addresses(f"{url}/{doc_id}", f"{url}/{doc_id}")


def _manifests(access: CorpusAccess, url: str, part: int) -> tuple[list[Json], int]:
    """Those of one part, and the number of documents in all."""
    view = access.corpus.catalogue_view
    listed = document_list(view, "", "name", (part - 1) * PART_DOCUMENTS, PART_DOCUMENTS)
    doc_ids = [one.doc_id for one in listed.documents if one.page_count]
    manifests = [manifest_reference(Description.of(view.document(one)), _addresses(url, one)) for one in doc_ids]
    return manifests, listed.total


def _reply(content: Json, context: str = PRESENTATION) -> Response:
    return json_reply(content, headers=_json_ld(context))


def _json_ld(context: str) -> dict[str, str]:
    return {"Content-Type": f'application/ld+json;profile="{context}"'}
