"""The review queue, and what a person can decide about a page."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response
from msgspec import Meta
from msgspec.structs import asdict, replace

from cluster.errors import ConflictError, PeciaError
from cluster.settings import Lane
from pipelines.job_records.orders import MOST_NAME_CHARACTERS, Order
from pipelines.model.page import BlockType, Box
from pipelines.readers.vision.formats.tables import Cell
from pipelines.review.corrections import OVERTAKEN, Edit, correction_entry
from pipelines.review.document_list import document_in
from pipelines.review.image import shard_of
from pipelines.review.queue import Queue, SampleQueue, review_queue, sample_queue
from pipelines.review.rereading import rerouting
from pipelines.review.restoring import CHANGED, earlier_states, restoring_entry
from pipelines.review.sample import MOST_PAGES, MOST_SEED, Draw
from pipelines.review.view import History, PageView, reading_view
from pipelines.store.events import Entry
from serve_apps.api.access import CorpusAccess, MayRead, MayWrite
from serve_apps.api.bodies import Body, json_body
from serve_apps.api.openapi import gives, takes
from serve_apps.api.replies import json_reply
from serve_apps.api.routes.documents import Offset, show_page

MOST_BLOCKS = 2000
MOST_CHARACTERS = 100_000  # Of a block or a cell.

Text = Annotated[str, Meta(max_length=MOST_CHARACTERS)]
ReadingId = Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]
Span = Annotated[int, Meta(ge=1)]
Limit = Annotated[int, Query(ge=1, le=200)]

router = APIRouter(prefix="/v1/corpora/{name}", tags=["review"])


class Decision(Body, frozen=True):
    reading: Annotated[ReadingId, Meta(description="The id of the reading that the person saw.")]

    @property
    def seen(self) -> int:
        return int(self.reading, 16)


class CellEdit(Body, frozen=True):
    text: Text
    header: bool = False
    rowspan: Span = 1
    colspan: Span = 1


class BlockEdit(Body, frozen=True):
    source: Annotated[int | None, Meta(description="Its position among that reading's blocks. null if new.")] = None
    type: BlockType | None = None
    text: Text | None = None
    rows: list[list[CellEdit]] | None = None
    box: Box | None = None

    def edit(self) -> Edit:
        rows = None if self.rows is None else [[Cell(**asdict(cell)) for cell in row] for row in self.rows]
        return Edit(self.source, self.type, self.text, rows, self.box)


class Correction(Decision, frozen=True):
    blocks: Annotated[list[BlockEdit], Meta(max_length=MOST_BLOCKS, description="The whole page, in reading order.")]
    overrules: ReadingId | None = None


class Restoring(Decision, frozen=True):
    to: ReadingId


class Rereading(Decision, frozen=True):
    lane: Annotated[Lane | None, Meta(description="null takes the next better lane.")] = None


class Drawing(Body, frozen=True):
    size: Annotated[int, Meta(ge=1, le=MOST_PAGES, description="Pages.")]
    seed: Annotated[int, Meta(ge=0, le=MOST_SEED)] = 0


@router.get("/review", responses=gives(Queue))
def queue(
    access: MayRead,
    below: Annotated[float | None, Query(ge=0, le=1, description="By default `reading.low_confidence`.")] = None,
    offset: Offset = 0,
    limit: Limit = 20,
) -> Response:
    """List failed pages and those of low confidence, worst first."""
    below = access.backend.settings.reading.low_confidence if below is None else below
    return json_reply(review_queue(access.corpus, below, offset, limit))


@router.get("/review/sample", responses=gives(SampleQueue))
def sample(access: MayRead, offset: Offset = 0, limit: Limit = 20) -> Response:
    """List the pages of the random sample that nobody has checked yet, in its order."""
    return json_reply(sample_queue(access.corpus, offset, limit))


@router.post("/review/sample", responses=gives(SampleQueue), openapi_extra=takes(Drawing))
def draw_sample(access: MayWrite, body: Annotated[Drawing, json_body(Drawing, '{"size": 200}')]) -> Response:
    """Draw the random sample from which the report estimates word accuracy, in place of any earlier one."""
    Draw(body.size, body.seed, access.by).save(access.storage)
    access.audit("sample", size=body.size, seed=body.seed)
    return sample(access)


@router.post("/documents/{doc_id}/pages/{page}/accept", responses=gives(PageView), openapi_extra=takes(Decision))
def accept(access: MayWrite, doc_id: str, page: int, body: Annotated[Decision, json_body(Decision)]) -> Response:
    """Vouch for a page's reading as it is."""
    _commit_correction(access, doc_id, page, body.seen, None)
    access.audit("accept", doc_id=doc_id, page=page)
    return show_page(access, doc_id, page)


@router.post("/documents/{doc_id}/pages/{page}/correction", responses=gives(PageView), openapi_extra=takes(Correction))
def correct(access: MayWrite, doc_id: str, page: int, body: Annotated[Correction, json_body(Correction)]) -> Response:
    """Replace a page's reading with a person's. The machine's is kept."""
    _commit_correction(
        access,
        doc_id,
        page,
        body.seen,
        [block.edit() for block in body.blocks],
        int(body.overrules, 16) if body.overrules else None,
    )
    access.audit("correct", doc_id=doc_id, page=page)
    return show_page(access, doc_id, page)


@router.get("/documents/{doc_id}/pages/{page}/history", responses=gives(History))
def history(access: MayRead, doc_id: str, page: int) -> Response:
    """List a page's earlier readings and corrections."""
    return json_reply(History(list(map(reading_view, earlier_states(access.corpus, doc_id, page)))))


@router.post("/documents/{doc_id}/pages/{page}/restore", responses=gives(PageView), openapi_extra=takes(Restoring))
def restore(access: MayWrite, doc_id: str, page: int, body: Annotated[Restoring, json_body(Restoring)]) -> Response:
    """Go back to one of a page's earlier readings or corrections."""
    low_confidence = access.backend.settings.reading.low_confidence
    entry = restoring_entry(access.corpus, doc_id, page, body.seen, int(body.to, 16), low_confidence)
    if not all(access.backend.commit(access.name, [entry])):
        raise ConflictError(CHANGED)
    access.audit("restore", doc_id=doc_id, page=page)
    return show_page(access, doc_id, page)


@router.post("/documents/{doc_id}/pages/{page}/reread", responses=gives(PageView), openapi_extra=takes(Rereading))
def reread(access: MayWrite, doc_id: str, page: int, body: Annotated[Rereading, json_body(Rereading)]) -> Response:
    """Send a page to a better lane, as a job of its own."""
    backend = access.backend
    if not backend.takes_jobs():
        raise ConflictError("`pecia run` takes no further jobs; pages can be sent to a lane under `pecia serve`")
    with access.corpus.catalogue_view.now() as catalogue:
        document = document_in(catalogue, doc_id, page)
    before = document.pages[page - 1]
    if before.reading != body.seen:
        raise ConflictError(CHANGED)
    routed = rerouting(document, page, body.lane, backend.lanes)
    shard_of(access.storage, document, page)  # So that a source that has moved changes nothing.
    marked = (before.route, before.due) == (routed.route, routed.due)  # For a job that was then stopped.
    if not marked and not all(backend.commit(access.name, [Entry(routed)])):
        raise ConflictError(CHANGED)
    name = f"Page {page} of {document.title}"[:MOST_NAME_CHARACTERS]
    try:
        job = backend.submit(access.name, Order(documents=(doc_id,), name=name), access.by)
    except PeciaError:  # The page would otherwise wait for a job that never comes.
        backend.commit(access.name, [Entry(replace(routed, route=before.route or routed.route, due=before.due))])
        raise
    access.audit("reread", doc_id=doc_id, page=page, lane=routed.due, job=job.id)
    return show_page(access, doc_id, page)


def _commit_correction(
    access: CorpusAccess, doc_id: str, page: int, seen: int, edits: Sequence[Edit] | None, overrules: int | None = None
) -> None:
    entry = correction_entry(access.corpus, doc_id, page, seen, edits, access.by, overrules)
    if not all(access.backend.commit(access.name, [entry])):
        raise ConflictError(OVERTAKEN)
