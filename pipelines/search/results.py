"""What search, ask and status return. Their JSON is these fields, on the command line and over HTTP alike."""

from typing import Literal

from msgspec import Struct

from cluster.settings import Lane
from pipelines.job_records.records import JobRecord
from pipelines.model.page import Box
from pipelines.model.reading import Status as PageStatus
from pipelines.model.source import SkippedFile
from pipelines.store.coverage import Coverage, LaneStatus
from pipelines.store.failures import Failure


class Mention(Struct, frozen=True):
    text: str  # As the page has it.
    start: int  # In its hit's text, in characters.
    exact: bool  # False for what is only spelt like the query, as OCR may have left it.
    boxes: tuple[Box, ...] = ()


class Hit(Struct, frozen=True):
    document: str
    doc_id: str
    page: int
    text: str
    boxes: tuple[Box, ...]
    score: float  # From 0 to 1. It compares the hits of one search only.
    low_confidence: bool = False  # Of its page's reading.
    identifier: str | None = None  # Of its document, from the catalogue.
    title: str | None = None  # From the catalogue, or else from the file.
    mentions: tuple[Mention, ...] = ()  # In a search for every match.


class Record(Struct, frozen=True):
    """A document whose name or catalogue record matches a query."""

    document: str
    doc_id: str
    identifier: str | None
    title: str | None
    fields: dict[str, str]


class Hits(Struct, frozen=True, omit_defaults=True):
    hits: list[Hit]
    coverage: Coverage
    total: int | None = None  # How many hits a search for every match has. The next two are its too.
    next: str | None = None  # Given as `after`, it fetches the matches that follow.
    mentions: int | None = None  # In all those hits. It comes with the first of them, unless they are too many.
    records: list[Record] = []


class Citation(Struct, frozen=True):
    document: str
    doc_id: str
    page: int
    quote: str  # Always the page's own words.
    boxes: tuple[Box, ...]
    low_confidence: bool = False  # Of its page's reading.
    doubts: tuple[str, ...] = ()  # Why, if so.
    identifier: str | None = None  # This and the next are as in a hit.
    title: str | None = None


class Answer(Struct, frozen=True):
    answer: str | None  # None if the pages searched hold too little evidence.
    citations: list[Citation]
    coverage: Coverage
    kind: Literal["written", "quoted"] | None = None
    note: str | None = None  # Why it is quoted though there is a writer, or what in it the citations do not show.
    nearest: list[Hit] = []  # Only when there is no answer.
    lead: str | None = None  # Of a quoted answer: the words or the cell that answer, with which `answer` starts.
    question: str | None = None  # As it was understood, if earlier turns changed it.


class Turn(Struct, frozen=True):
    """An earlier question of a conversation."""

    question: str
    answer: str | None = None


class Draft(Struct, frozen=True):
    """The next characters of an answer that is being written. Nothing in them has been checked yet."""

    text: str


# Drafts lead up to an answer, which replaces them. Coverage comes between the answers of a question that is followed.
AnswerEvent = Draft | Answer | Coverage
EVENT_TYPES: dict[str, type[AnswerEvent]] = {"draft": Draft, "answer": Answer, "coverage": Coverage}


class PageText(Struct, frozen=True):
    document: str
    doc_id: str
    identifier: str | None
    title: str | None
    page: int
    page_count: int
    status: PageStatus | None = None  # None until it has been read.
    markdown: str = ""
    confidence: float | None = None
    doubts: tuple[str, ...] = ()
    error: str | None = None


class Status(Struct, frozen=True):
    coverage: Coverage
    lanes: dict[Lane, LaneStatus]
    documents: int
    documents_sealed: int
    failures: list[Failure]  # The first hundred.
    job: JobRecord | None  # The latest.
    skipped: int = 0
    skipped_files: list[SkippedFile] = []  # The first hundred, of which the missing come first.
