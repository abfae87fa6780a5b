"""Questions during a real job: how soon a page that was read is found, and how much slower answers are than at rest."""

import multiprocessing
import os
import random
import re
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from cluster.errors import PeciaError
from jobs.cli.output.terminal import Terminal
from jobs.running.request import JobRequest
from jobs.running.single_job import run as run_job
from pipelines.job_records.records import latest_job
from pipelines.layout.markdown import to_text
from pipelines.model.reading import Reading
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.follower import Follower

POLL_S = 0.05
PAUSE_S = 1.0  # Between questions, as from one person.
QUESTION_WORDS = 8
PATIENCE_S = 120
_WORD = re.compile(r"\b[A-Za-z]{6,20}\b")


def run(request: JobRequest) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        job = multiprocessing.get_context("spawn").Process(target=_serve, args=(request, Path(folder)))
        job.start()
        try:
            return _measure(Storage(Path(folder)), job.is_alive)
        finally:
            if job.pid and job.is_alive():
                os.kill(job.pid, signal.SIGINT)
            job.join()


def _serve(request: JobRequest, corpus: Path) -> None:
    run_job(request, corpus, Terminal().aside(), stay=True)


def _measure(storage: Storage, alive: Callable[[], bool]) -> dict[str, Any]:
    def running() -> bool:
        if not alive():
            raise PeciaError("the benchmark's job ended early")
        record = latest_job(storage)
        return record is None or record.state == "running"

    while running() and not ((record := latest_job(storage)) and record.api_url):
        time.sleep(POLL_S)
    record, chance = latest_job(storage), random.Random(0)
    assert record and record.api_url
    with httpx.Client(base_url=record.api_url, timeout=PATIENCE_S, trust_env=False) as api:
        delays, during, asked_at = [], [], 0.0
        # Probes and questions take turns, or the probes would be a load that the questions at rest do not meet.
        for doc_id, reading in _newest_pages(storage, running):
            text = to_text(reading.content.blocks)
            if words := _WORD.findall(text):
                delays.append(_found_after(api, doc_id, reading, max(words, key=len)))
            if words and time.monotonic() - asked_at > PAUSE_S:
                during.append((text, _ask(api, _question(text, chance))))
                asked_at = time.monotonic()
        if not during:
            raise PeciaError("the job was over before a question could be asked; give it more pages")
        # New questions about the same pages. The same ones would be answered from the reranker's memory.
        at_rest = [_ask(api, _question(text, chance)) for text, _ in during]
    busy, rest = _spread([seconds for _, seconds in during]), _spread(at_rest)
    return {
        "from_read_to_found": _spread(delays),
        "question_during_the_job": busy,
        "question_at_rest": rest,
        "ratio_of_medians": busy["median_s"] / rest["median_s"],
        "ratio_of_95th_percentiles": busy["p95_s"] / rest["p95_s"],
    }


def _newest_pages(storage: Storage, running: Callable[[], bool]) -> Iterator[tuple[str, Reading]]:
    """One of the pages that were committed since the caller came back. Those read meanwhile are passed over."""
    follower, contents = Follower(storage), Contents(storage)
    while running():
        follower.refresh()
        seen = follower.segment
        time.sleep(POLL_S)
        follower.refresh()
        for document in follower.catalogue.documents.values():
            if fresh := [
                n for n, page in enumerate(document.pages, 1) if page.segment > seen and page.status == "read"
            ]:
                try:
                    yield document.doc_id, contents.readings(document, fresh[:1])[0]
                except OutdatedError:  # Sealed already.
                    continue
                break


def _found_after(api: httpx.Client, doc_id: str, reading: Reading, word: str) -> float:
    """Over the whole corpus, whose index is the slower to catch up."""
    query = {"question": word, "all": True, "pages": str(reading.page), "top": 1000}
    while (waited := time.time() - reading.at.timestamp()) < PATIENCE_S:
        if any(hit["doc_id"] == doc_id for hit in api.post("/search", json=query).raise_for_status().json()["hits"]):
            return time.time() - reading.at.timestamp()
        time.sleep(POLL_S)
    return waited


def _question(text: str, chance: random.Random) -> str:
    words = text.split()
    start = chance.randrange(max(1, len(words) - QUESTION_WORDS))
    return " ".join(words[start : start + QUESTION_WORDS])


def _ask(api: httpx.Client, question: str) -> float:
    start = time.perf_counter()
    api.post("/ask", json={"question": question}).raise_for_status()
    return time.perf_counter() - start


def _spread(seconds: list[float]) -> dict[str, float]:
    median, high = np.percentile(seconds, [50, 95])
    return {"count": len(seconds), "median_s": float(median), "p95_s": float(high)}
