"""A page as a person is shown it. Tables and formulas are structure here, and nothing is markup."""

from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from cluster.settings import Lane
from pipelines.exports.cells import Row, rows_of
from pipelines.model.page import Block, BlockType, Box, PageFacts
from pipelines.model.reading import Reading, Status, Timings
from pipelines.review.formulas import Formula, formulas_of
from pipelines.review.rereading import better_lanes
from pipelines.review.steady_page import with_page
from pipelines.review.strips import State, state_of
from pipelines.search.locate import rounded
from pipelines.store.history import machine_reading
from pipelines.store.state import DocumentState
from pipelines.store.tables.rows import reading_id

if TYPE_CHECKING:
    from pipelines.corpus import Corpus


class CellView(Struct, frozen=True):
    text: str
    header: bool
    rowspan: int
    colspan: int


class BlockView(Struct, frozen=True):
    type: BlockType
    text: str
    box: Box
    confidence: float
    level: int | None
    description: str | None
    rows: list[list[CellView]] | None
    formulas: list[Formula]
    words: list[tuple[str, Box, float]]  # Text, box and confidence.


class ReadingView(Struct, frozen=True):
    id: str
    status: Status
    error: str | None
    lane: Lane
    confidence: float
    doubts: tuple[str, ...]
    model: str
    revision: str
    language: str | None
    rotation: int
    timings: Timings
    at: datetime
    corrected_by: str | None
    blocks: list[BlockView]


class History(Struct, frozen=True):
    readings: list[ReadingView]  # The latest first.


class PageView(Struct, frozen=True):
    doc_id: str
    document: str
    page: int
    page_count: int
    state: State
    due: Lane | None
    wanted_lane: Lane | None
    reasons: tuple[str, ...]
    better_lanes: list[Lane]
    facts: PageFacts | None
    reading: ReadingView | None  # None until a lane has had its turn.
    machine_reading: ReadingView | None  # Only beside a correction.


def page_view(corpus: "Corpus", doc_id: str, page: int, lanes: Collection[Lane]) -> PageView:
    def view(document: DocumentState) -> PageView:
        state = document.pages[page - 1]
        reading = corpus.contents.readings(document, [page])[0] if state.reading else None
        machine = machine_reading(corpus.contents, document, reading) if reading and state.corrected else None
        return PageView(
            doc_id,
            document.title,
            page,
            len(document.pages),
            state_of(state),
            state.due,
            state.route.wanted if state.route else None,
            state.route.reasons if state.route else (),
            better_lanes(state, lanes),
            reading.facts if reading else None,
            reading_view(reading) if reading else None,
            reading_view(machine) if machine else None,
        )

    return with_page(corpus, doc_id, page, view)


def reading_view(reading: Reading) -> ReadingView:
    content = reading.content
    return ReadingView(
        reading_id(reading.id),
        reading.status,
        reading.error,
        reading.lane,
        content.confidence,
        content.doubts,
        content.model,
        content.revision,
        content.language,
        content.rotation,
        reading.timings,
        reading.at,
        reading.corrected_by,
        [_block(block) for block in content.blocks],
    )


def _block(block: Block) -> BlockView:
    rows = list(map(_cells, rows_of(block))) if block.type == "table" else None
    words = [(word.text, rounded(word.box), round(word.confidence, 2)) for line in block.lines for word in line.words]
    box, confidence = rounded(block.box), round(block.confidence, 4)
    return BlockView(
        block.type, block.text, box, confidence, block.level, block.description, rows, formulas_of(block), words
    )


def _cells(row: Row) -> list[CellView]:
    return [CellView(cell.text, cell.header, cell.rowspan, cell.colspan) for cell in row]
