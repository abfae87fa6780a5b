"""The steps that touch a source file. Each may hang or crash in native code, so each runs where it can be killed."""

import gc
import hashlib
import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from pydantic import SecretStr

from cluster.settings import Lane, Pool, Settings
from pipelines.checks.language import with_language
from pipelines.documents.base import Document, DocumentError
from pipelines.model import fingerprints
from pipelines.model.page import Content, Route
from pipelines.model.reading import Reading, Timings
from pipelines.model.source import Inspection
from pipelines.pages.attachments import attached_files, unpacked
from pipelines.pages.prepare import prepare_page
from pipelines.pages.results import Failed, Rendered, failure_entry
from pipelines.pages.shards import Shard
from pipelines.pages.survey import survey_page
from pipelines.pages.transitions import AfterRendering, AfterSurvey, LanePolicy, TextLayer, next_lane
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.view import View, view_of
from pipelines.runtimes.watchdog import Watchdog, time_limit
from pipelines.search.chunks import chunks_of
from pipelines.sources.errors import AWAY_ERRNOS, SourcesAwayError, SourceTooLargeError, SourceUnavailableError
from pipelines.sources.files import DiscoveredSource, File
from pipelines.sources.local_files import digests_of, id_of, identify, local_paths
from pipelines.store.events import Entry, Routed, read_entry
from pipelines.store.state import PageState


class Steps(Struct, frozen=True):
    """Every step raises SourcesAwayError, and fails no page, while the mount or store of its source is away."""

    settings: Settings
    lanes: tuple[Lane, ...]
    passwords: tuple[SecretStr, ...] = ()
    reads_attached: bool = True

    @property
    def policy(self) -> LanePolicy:
        ocr_first, every_scan = self.settings.lanes.ocr.first is not False, self.settings.reading.quality == "best"
        return LanePolicy(self.lanes, ocr_first, every_scan=every_scan)

    def inspect(self, found: DiscoveredSource) -> Inspection:
        """Raises SourceUnavailableError if the bytes cannot be had, or are past a limit. Hashing comes last."""
        limit_mb = self.settings.limits.file_mb
        if (size_mb := max(file.size for file in found.files) / 1e6) > limit_mb:
            raise SourceTooLargeError(f"the file has {size_mb:,.1f} MB, and limits.file_mb is {limit_mb:g}")
        self._check_pages(len(found.files))
        inspection = self._look_into(found)
        self._check_pages(sum(inspection.file_pages))
        if not found.volume:
            return replace(inspection, doc_id=self.identify(found))
        digests = digests_of(found.files)
        packed = fingerprints.of_images(digests, inspection.file_pages)
        return replace(inspection, doc_id=id_of(digests, volume=True), fingerprints=packed)

    def identify(self, found: DiscoveredSource) -> str:
        if not found.source.within:
            return identify(found.files, found.volume)
        try:
            with self._paths(found.files) as ((path,), _):
                return hashlib.sha256(path.read_bytes()).hexdigest()
        except DocumentError as error:
            raise SourceUnavailableError(f"it cannot be taken out of its PDF: {error.message}") from None

    def survey(self, shard: Shard, states: Sequence[PageState], enough_s: float = math.inf) -> list[Entry]:
        """An entry for each page: its route and, if it has a usable text layer, that reading.

        `enough_s` after the first page is done, it leaves out the rest.
        """
        pages = list(zip(shard.pages, states, strict=True))
        try:
            with _no_collections(), self._opened(shard.files) as (document, watchdog):
                entries, deadline = [], math.inf
                for page, state in pages:
                    watchdog.restart()
                    entries.append(self._survey_page(document, shard, page, state))
                    if time.monotonic() > (deadline := min(deadline, time.monotonic() + enough_s)):
                        break
                return entries
        except Exception as error:
            return [failure_entry(shard.doc_id, page, state, "text", _failed(error)) for page, state in pages]

    def render(
        self, shard: Shard, page: int, route: Route, lane: Pool, ocr: Content | None = None
    ) -> tuple[Rendered | Failed, Scan | View | None]:
        """What the pixels say of the page, and the page as this lane takes it. `ocr` is its reading by OCR.

        There is nothing for the lane to take if the page is blank, or if its pixels show that it is another lane's.
        """
        start, number = time.perf_counter(), page - shard.offset
        try:
            with self._opened(shard.files) as (document, _):
                prepared = prepare_page(document, number, route, self.settings.reading)
                payload: Scan | View | None = prepared.scan
                moved_to = None if lane == "candidate" else self._moved_to(route, prepared.route, lane)
                if moved_to:
                    payload = None
                elif prepared.scan and lane != "ocr":
                    adapter = load_adapter(self.settings.lanes.vision(lane).adapter)
                    payload = view_of(document, number, prepared.scan, adapter, self.settings.reading.max_pixels, ocr)
                elif prepared.scan and "text" not in self.lanes:
                    payload = replace(prepared.scan, layer=None)
                facts = document.facts(number)
        except Exception as error:
            return _failed(error), None
        return Rendered(prepared.route, facts, prepared.scan is None, time.perf_counter() - start, moved_to), payload

    def _moved_to(self, surveyed: Route, rendered: Route, lane: Lane) -> Lane | None:
        due = next_lane(PageState(surveyed), AfterRendering(lane, rendered), self.policy)
        return None if due == lane else due

    @property
    def _passwords(self) -> list[str]:
        return [password.get_secret_value() for password in self.passwords]

    @contextmanager
    def _paths(self, files: Sequence[File]) -> Iterator[tuple[list[Path], Watchdog]]:
        """The time limit starts once the files are at hand, so neither a download nor a hung mount counts."""
        with (
            local_paths(files) as outer,
            time_limit(self.settings.limits.page_timeout_s) as watchdog,
            unpacked(outer, files[0].within, self._passwords) as paths,
        ):
            yield paths, watchdog

    @contextmanager
    def _opened(self, files: Sequence[File]) -> Iterator[tuple[Document, Watchdog]]:
        from pipelines.documents.opening import open_document  # Keeps native parsers out of processes that only plan.

        with self._paths(files) as (paths, watchdog), closing(open_document(paths, self._passwords)) as document:
            yield document, watchdog

    def _check_pages(self, count: int) -> None:
        if count > (limit := self.settings.limits.pages):
            raise SourceTooLargeError(f"the document has {count:,} pages, and limits.pages is {limit}")

    def _look_into(self, found: DiscoveredSource) -> Inspection:
        known = Inspection("", found.source.size, attached=())
        if found.volume:
            return replace(known, file_pages=tuple(map(self._count_images, found.files)))
        try:
            with self._opened(found.files) as (document, watchdog):
                if not document.page_count:
                    raise DocumentError("damaged", "the file has no pages")
                known = replace(known, file_pages=(document.page_count,), metadata=document.metadata)
                known = replace(known, fingerprints=fingerprints.packed(document.digests(watchdog.restart)))
            return self._with_attached(known, found) if self.reads_attached else known
        except SourceUnavailableError:
            raise
        except Exception as error:
            failed = _failed(error)
            return replace(known, file_pages=(), error=failed.message, error_code=failed.code)

    def _with_attached(self, inspection: Inspection, found: DiscoveredSource) -> Inspection:
        with self._paths(found.files) as ((path,), watchdog):
            attached, others = attached_files(path, len(found.source.within), self._passwords, watchdog.restart)
        return replace(inspection, attached=attached, other_attached=others)

    def _count_images(self, file: File) -> int:
        """A bad image counts as a page, which then fails by itself."""
        with suppress(DocumentError), self._opened([file]) as (document, _):
            return document.page_count
        return 1

    def _survey_page(self, document: Document, shard: Shard, page: int, state: PageState) -> Entry:
        start = time.perf_counter()
        try:
            survey = survey_page(document, page - shard.offset, self.settings.reading)
            content = survey.content and with_language(survey.content, shard.language)
        except Exception as error:
            return failure_entry(shard.doc_id, page, state, "text", _failed(error))
        if content is not None and ("text" in self.lanes or not content.blocks):
            timings = Timings(parse_s=time.perf_counter() - start)
            return self._layer_entry(
                shard.doc_id, Reading(page, "text", survey.route, content, survey.facts, timings), state
            )
        if due := next_lane(state, AfterSurvey(survey.route, "unusable"), self.policy):
            return Entry(Routed(shard.doc_id, page, survey.route, due, after=state.reading))
        failed = Failed("no_lane", "the page has no usable text layer, and this job has no lane that reads pixels")
        return failure_entry(shard.doc_id, page, replace(state, route=survey.route), "text", failed, survey.facts)

    def _layer_entry(self, doc_id: str, reading: Reading, state: PageState) -> Entry:
        low = reading.content.confidence < self.settings.reading.low_confidence
        layer: TextLayer = "doubtful" if low else "sure"
        if reading.status == "blank":
            layer = "blank"
        due = next_lane(state, AfterSurvey(reading.route, layer), self.policy)
        return read_entry(doc_id, reading, replaces=state.reading, low=low, due=due, chunks=chunks_of(reading))


@contextmanager
def _no_collections() -> Iterator[None]:
    """A page makes tens of thousands of objects and no cycles, so the collector would only search them in vain."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _failed(error: Exception) -> Failed:
    """Raises the error again if it is no fault of the file's."""
    if isinstance(error, SourcesAwayError) or (isinstance(error, OSError) and error.errno in AWAY_ERRNOS):
        raise error
    if isinstance(error, DocumentError):
        return Failed(error.code, error.message)
    if isinstance(error, SourceUnavailableError):
        return Failed(error.code, str(error))
    logging.getLogger(__name__).error("unexpected error while reading a file", exc_info=error)
    return Failed("unexpected", f"{type(error).__name__}: {error}")
