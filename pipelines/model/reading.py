"""A page's result as the corpus keeps it: the reading, and the passages cut from it."""

import secrets
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, field

from cluster.settings import Lane
from pipelines.model.page import BlockType, Box, Content, PageFacts, Route

Status = Literal["read", "blank", "failed"]

# Failures that may pass by themselves. The next run tries such pages again.
PASSING_ERRORS = frozenset({"source_unavailable", "password", "no_lane", "lane_error"})


def new_reading_id() -> int:
    return 1 + secrets.randbits(62)


class Timings(Struct, frozen=True, omit_defaults=True):
    """Seconds of wall time, without time spent in queues."""

    parse_s: float = 0.0
    render_s: float = 0.0
    read_s: float = 0.0


class Reading(Struct, frozen=True, omit_defaults=True):
    page: int
    lane: Lane
    route: Route
    content: Content = Content()
    facts: PageFacts | None = None
    timings: Timings = Timings()
    error: str | None = None
    error_code: str | None = None
    corrected_by: str | None = None
    corrects: int | None = None  # The reading that a person corrected to make this one.
    replaces: int | None = None  # The reading that stood before this one.
    candidate: bool = False  # By a model on trial, and so only for the history.
    id: int = field(default_factory=new_reading_id)
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def status(self) -> Status:
        if self.error_code:
            return "failed"
        return "read" if self.content.blocks else "blank"


class Chunk(Struct, frozen=True):
    """A passage of one page, small enough to embed."""

    page: int
    text: str
    section: str  # The heading that it stands under on its page, or "".
    boxes: tuple[Box, ...]
    types: tuple[BlockType, ...] = ()  # Of the blocks that it was cut from.
    language: str | None = None  # Of its page, as is the next.
    label: str | None = None  # The page's printed number.


class Passages(Struct, frozen=True):
    chunks: tuple[Chunk, ...]
    vectors: tuple[bytes, ...]  # One for each chunk, as float32.
