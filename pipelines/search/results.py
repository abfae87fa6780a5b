"""What search, ask and status return. Their JSON is these fields, on the command line and over HTTP alike."""

from typing import Literal

from msgspec import Struct

from cluster.settings import Lane
from pipelines.job_records.records import JobRecord
from pipelines.model.page import Box
from pipelines.store.coverage import Coverage, LaneStatus
from pipelines.store.failures import Failure


class Hit(Struct, frozen=True):
    document: str
    doc_id: str
    page: int
    text: str
    boxes: tuple[Box, ...]
    score: float  # From 0 to 1. It compares the hits of one search only.
    low_confidence: bool = False  # Of its page's reading.


class Hits(Struct, frozen=True, omit_defaults=True):
    hits: list[Hit]
    coverage: Coverage
    total: int | None = None  # Of a search for every match, as is the next.
    next: str | None = None  # Given as `after`, it fetches the matches that follow.


class Citation(Struct, frozen=True):
    document: str
    doc_id: str
    page: int
    quote: str  # Always the page's own words.
    boxes: tuple[Box, ...]
    low_confidence: bool = False  # Of its page's reading.
    doubts: tuple[str, ...] = ()  # Why, if so.


class Answer(Struct, frozen=True):
    answer: str | None  # None if the pages searched hold too little evidence.
    citations: list[Citation]
    coverage: Coverage
    kind: Literal["written", "quoted"] | None = None
    note: str | None = None  # Why it is quoted though there is a writer, or what in it the citations do not show.
    nearest: list[Hit] = []  # Only when there is no answer.


class Draft(Struct, frozen=True):
    """The next characters of an answer that is being written. Nothing in them has been checked yet."""

    text: str


# Drafts lead up to an answer, which replaces them. Coverage comes between the answers of a question that is followed.
AnswerEvent = Draft | Answer | Coverage
EVENT_TYPES: dict[str, type[AnswerEvent]] = {"draft": Draft, "answer": Answer, "coverage": Coverage}


class Status(Struct, frozen=True):
    coverage: Coverage
    lanes: dict[Lane, LaneStatus]
    documents: int
    documents_sealed: int
    failures: list[Failure]  # The first hundred.
    job: JobRecord | None  # The latest.
