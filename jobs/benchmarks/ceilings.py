"""The pages a second that each part could take if it had a core to itself, and lanes cost nothing.

That is one over its CPU time for a page. Parts that handle a page's content get the user's pages, in this process.
Those that only pass it on are watched in a real job, whose engine is scripted and whose rendering is free.
"""

import random
import secrets
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from cluster.errors import UsageError
from cluster.settings import Settings, load_settings
from jobs.benchmarks.harness import background, run_job, shards_in, until
from jobs.benchmarks.meter import Meter
from jobs.benchmarks.paper import prose
from jobs.benchmarks.readers import readings_in
from jobs.benchmarks.scaling import PAGES_PER_DOCUMENT, free_request
from jobs.benchmarks.scripted import scripted_lane
from jobs.running.request import JobRequest
from pipelines.model.reading import Passages, Reading
from pipelines.model.source import Inspection, Source
from pipelines.pages.forecast import forecast_pages
from pipelines.pages.steps import Steps
from pipelines.search.chunks import chunks_of
from pipelines.search.index.corpus_index import CorpusIndex
from pipelines.search.index.passages import chunks_by_page
from pipelines.storage.header import has_header, write_header
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.contents import Contents
from pipelines.store.coverage import corpus_coverage
from pipelines.store.events import Entry, Listed, Opened, embedded_entry, read_entry
from pipelines.store.follower import Follower
from pipelines.store.sealing import seal
from pipelines.store.state import DocumentState
from pipelines.store.writer import Writer

PAGES = 6_400
DIMENSION = 384
PAGES_PER_COMMIT = 32  # What 320 pages a second bring in one of the writer's rounds.
PAGES_PER_UPDATE = 640  # And in one of a question replica's.
SLOTS = 128
RENDERED_PAGES = 100


def run(request: JobRequest) -> dict[str, Any]:
    steps = Steps(request.settings, ("text",))
    if not (readings := [reading for shard in shards_in(request, steps) for reading in readings_in(steps, shard)]):
        raise UsageError("this benchmark needs some pages with a text layer")
    return {
        "for_a_vision_lane": for_a_vision_lane(request),
        "with_your_pages": with_content(request.settings, readings),
        "in_a_job": in_a_job(),
    }


def for_a_vision_lane(request: JobRequest) -> dict[str, float]:
    """Surveying and rendering a sample of the pages, as if each went to `standard`. This sets the CPUs for a GPU."""
    steps = Steps(request.settings, ("standard",), request.passwords)
    pages = [replace(shard, pages=(page,)) for shard in shards_in(request, steps) for page in shard.pages]
    sample = random.Random(0).sample(pages, min(len(pages), RENDERED_PAGES))
    forecast_pages(steps, sample[0], "standard")  # Imports are no page's cost.
    seconds = [page.cpu_s for shard in sample for page in forecast_pages(steps, shard, "standard")]
    return {"pages_per_s": len(seconds) / sum(seconds)}


def with_content(settings: Settings, readings: Sequence[Reading], pages: int = PAGES) -> dict[str, Any]:
    """The embedder is left out: its vectors are made up."""
    clock, numbered = _Clock(), zip(count(1), cycle(readings))
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        write_header(storage := Storage(folder), settings.search.embedder)
        with Writer(storage) as writer, closing(CorpusIndex(CatalogueView(storage))) as index:
            for _ in range(pages // PAGES_PER_UPDATE):
                batches = (islice(numbered, PAGES_PER_COMMIT) for _ in range(PAGES_PER_UPDATE // PAGES_PER_COMMIT))
                documents = [_commit_document(writer, list(batch), clock) for batch in batches]
                with clock.charge("question index"):
                    index.use(lambda _: None)
                for document in documents:
                    _embed_and_seal(writer, Contents(storage), document, clock)
                with clock.charge("question index"):
                    index.use(lambda _: None)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    rates = {part: pages / seconds for part, seconds in clock.seconds.items()}
    return {"pages_per_s": rates, "stored_kb_per_page": size / pages / 1000}


def in_a_job() -> dict[str, Any]:
    """From when a tenth of the pages are read until nine tenths are, so that nothing is starting or ending."""
    lane = scripted_lane("scripted", text=prose(0, 24)) | {"max_replicas": 1, "pages_in_flight": SLOTS}
    overrides = {
        "lanes": {"use": ["standard"], "standard": lane},
        "answers": {"written": False},
        "search": {"embed_while_reading": False},
    }
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        request = free_request(Path(folder), PAGES // PAGES_PER_DOCUMENT, load_settings(None, overrides))
        storage = Storage(Path(folder, "corpus"))
        with background(run_job, request, Path(storage.location)) as process:
            until(process, lambda: has_header(storage))
            follower = Follower(storage)

            def read(least: float) -> int:
                follower.refresh()
                pages = corpus_coverage(follower.catalogue).pages_searched
                return pages if pages >= least else 0

            before = until(process, lambda: read(0.1 * PAGES))
            meter, start = Meter(process), time.perf_counter()
            pages = until(process, lambda: read(0.9 * PAGES)) - before
            seconds, costs = time.perf_counter() - start, meter.cpu_ms_per(pages)
    return {
        "engine": "scripted, taking no time",
        "whole_job_pages_per_s": pages / seconds,
        "pages_per_s": {role: 1000 / cost for role, cost in costs.items()},
    }


class _Clock:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def charge(self, part: str) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds[part] += time.process_time() - start


def _commit_document(writer: Writer, readings: Sequence[tuple[int, Reading]], clock: _Clock) -> DocumentState:
    doc_id = secrets.token_hex(32)
    source = Source("/", doc_id, doc_id, 1, "made up")
    entries = [Entry(Listed(source)), Entry(Opened(source.key, Inspection(doc_id, 1, (len(readings),))))]
    for page, (id_, reading) in enumerate(readings, 1):
        numbered = replace(reading, page=page, id=id_)
        with clock.charge("chunking, where the page is read"):
            chunks = chunks_of(numbered)
        entries.append(read_entry(doc_id, numbered, replaces=0, chunks=chunks))
    with clock.charge("store"):
        writer.commit(entries)
    return writer.catalogue.documents[doc_id]


def _embed_and_seal(writer: Writer, contents: Contents, document: DocumentState, clock: _Clock) -> None:
    with clock.charge("indexer"):
        chunked = chunks_by_page(contents, document.doc_id, dict(enumerate(document.pages, 1)))
    entries = []
    for page, chunks in chunked.items():
        reading = document.pages[page - 1].reading
        vectors = np.random.default_rng(reading).standard_normal((len(chunks), DIMENSION), np.float32)
        passages = Passages(chunks, tuple(vector.tobytes() for vector in vectors / DIMENSION**0.5))
        entries.append(embedded_entry(document.doc_id, page, reading, passages))
    with clock.charge("store"):
        writer.commit(entries)
    with clock.charge("indexer"):
        sealed = seal(contents, document, DIMENSION)
    with clock.charge("store"):
        writer.commit([sealed])
