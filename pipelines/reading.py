"""A page's result as the corpus keeps it: the reading, and the passages cut from it."""

import secrets
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, field

from cluster.settings import Lane
from pipelines.page import Box, Content, PageFacts, Route

Status = Literal["read", "blank", "failed"]

# Failures that may pass by themselves. The next run tries such pages again.
PASSING_ERRORS = frozenset({"source_unavailable", "password", "no_lane", "lane_error"})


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
    id: int = field(default_factory=lambda: 1 + secrets.randbits(62))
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


class Passages(Struct, frozen=True):
    chunks: tuple[Chunk, ...]
    vectors: tuple[bytes, ...]  # One for each chunk, as float32.
