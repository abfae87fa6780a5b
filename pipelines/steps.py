"""The steps that touch a source file. Each may hang or crash in native code, so each runs where it can be killed."""

import gc
import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec import Struct
from msgspec.structs import replace
from pydantic import SecretStr

from cluster.settings import Lane, Pool, Settings
from pipelines.checks.language import with_language
from pipelines.documents.base import Document, DocumentError
from pipelines.page import Route
from pipelines.prepare import prepare_page
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.view import View, view_of
from pipelines.reading import Reading, Timings
from pipelines.routing.lanes import better_lane, lane_for, outranks
from pipelines.shards import Shard, SourceUnavailableError, identify, opened
from pipelines.sources.files import Found
from pipelines.store.events import Entry, Inspection, Routed, read_entry
from pipelines.store.state import PageState
from pipelines.survey import survey_page
from pipelines.verdicts import Failed, Rendered, failure_entry
from pipelines.watchdog import time_limit


class Steps(Struct, frozen=True):
    settings: Settings
    lanes: tuple[Lane, ...]
    passwords: tuple[SecretStr, ...] = ()

    def inspect(self, found: Found) -> Inspection:
        """Raises SourceUnavailableError if the bytes cannot be had."""
        known = Inspection(identify(found.files, found.volume), found.source.size)
        if found.volume:
            return replace(known, file_pages=tuple(self._count_images(found, n) for n in range(len(found.files))))
        try:
            with time_limit(self._limit_s), opened(found.files, self._passwords) as document:
                if not document.page_count:
                    raise DocumentError("damaged", "the file has no pages")
                return replace(known, file_pages=(document.page_count,), metadata=document.metadata)
        except SourceUnavailableError:
            raise
        except Exception as error:
            failed = _failed(error)
            return replace(known, error=failed.message, error_code=failed.code)

    def survey(self, shard: Shard, states: Sequence[PageState], enough_s: float = math.inf) -> list[Entry]:
        """An entry for each page: its route and, if it has a usable text layer, that reading.

        `enough_s` after the first page is done, it leaves out the rest.
        """
        pages = list(zip(shard.pages, states, strict=True))
        try:
            with (
                _no_collections(),
                time_limit(self._limit_s) as watchdog,
                opened(shard.files, self._passwords) as document,
            ):
                entries, deadline = [], math.inf
                for page, state in pages:
                    watchdog.restart()
                    entries.append(self._survey_page(document, shard, page, state))
                    if time.monotonic() > (deadline := min(deadline, time.monotonic() + enough_s)):
                        break
                return entries
        except Exception as error:
            return [failure_entry(shard.doc_id, page, state, "text", _failed(error)) for page, state in pages]

    def render(self, shard: Shard, page: int, route: Route, lane: Pool) -> tuple[Rendered | Failed, Scan | View | None]:
        """What the pixels say of the page, and the page as this lane takes it."""
        start, number = time.perf_counter(), page - shard.offset
        try:
            with time_limit(self._limit_s), opened(shard.files, self._passwords) as document:
                prepared = prepare_page(document, number, route, self.settings.reading)
                payload: Scan | View | None = prepared.scan
                if (
                    prepared.route != route
                    and lane != "candidate"
                    and outranks(lane_for(prepared.route, self.lanes), lane)
                ):
                    payload = None  # It is going to another lane.
                elif prepared.scan and lane != "ocr":
                    adapter = load_adapter(self.settings.lanes.vision(lane).adapter)
                    payload = view_of(document, number, prepared.scan, adapter, self.settings.reading.max_pixels)
                elif prepared.scan and "text" not in self.lanes:
                    payload = replace(prepared.scan, layer=None)
                facts = document.facts(number)
        except Exception as error:
            return _failed(error), None
        return Rendered(prepared.route, facts, prepared.scan is None, time.perf_counter() - start), payload

    @property
    def _limit_s(self) -> float:
        return self.settings.limits.page_timeout_s

    @property
    def _passwords(self) -> list[str]:
        return [password.get_secret_value() for password in self.passwords]

    def _count_images(self, found: Found, position: int) -> int:
        """A bad image counts as a page, which then fails by itself."""
        with suppress(DocumentError), time_limit(self._limit_s), opened([found.files[position]], ()) as document:
            return document.page_count
        return 1

    def _survey_page(self, document: Document, shard: Shard, page: int, state: PageState) -> Entry:
        start = time.perf_counter()
        try:
            survey = survey_page(document, page - shard.offset, self.settings.reading)
            content = survey.content and with_language(survey.content, shard.language)
        except Exception as error:
            return failure_entry(shard.doc_id, page, state, "text", _failed(error))
        due = lane_for(survey.route, self.lanes)
        if content is not None and ("text" in self.lanes or not content.blocks):
            timings = Timings(parse_s=time.perf_counter() - start)
            reading = Reading(page, "text", survey.route, content, survey.facts, timings)
            return self._layer_entry(shard.doc_id, reading, state, due)
        if due is None or due == "text":
            failed = Failed("no_lane", "the page has no usable text layer, and this job has no lane that reads pixels")
            return failure_entry(shard.doc_id, page, replace(state, route=survey.route), "text", failed, survey.facts)
        return Entry(Routed(shard.doc_id, page, survey.route, due, after=state.reading))

    def _layer_entry(self, doc_id: str, reading: Reading, state: PageState, due: Lane | None) -> Entry:
        content = reading.content
        low = content.confidence < self.settings.reading.low_confidence
        if due in ("text", None) or not content.blocks:
            due = better_lane("text", self.lanes) if low and content.blocks else None
        return read_entry(doc_id, reading, replaces=state.reading, low=low, due=due)


@contextmanager
def _no_collections() -> Iterator[None]:
    """A page makes tens of thousands of objects and no cycles, so the collector would only search them in vain."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _failed(error: Exception) -> Failed:
    if isinstance(error, DocumentError):
        return Failed(error.code, error.message)
    if isinstance(error, SourceUnavailableError):
        return Failed("source_unavailable", str(error))
    logging.getLogger(__name__).error("unexpected error while reading a file", exc_info=error)
    return Failed("unexpected", f"{type(error).__name__}: {error}")
