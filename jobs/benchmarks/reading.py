"""The CPU seconds that a page costs to read, beside pymupdf4llm for born-digital files and stock RapidOCR for scans.

Scans are also read by the `tesseract` program, where it is installed. Each side runs on one thread.
Loading models, Ray and embedding are left out.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from jobs.benchmarks.archive import sort_out
from jobs.benchmarks.readers import by_pecia, by_pymupdf4llm, by_rapidocr, by_tesseract
from jobs.running.request import JobRequest
from pipelines.pages.shards import Shard
from pipelines.pages.steps import Steps

Reader = Callable[[Shard], object]


def run(request: JobRequest) -> dict[str, Any]:
    pecia = partial(by_pecia, Steps(request.settings, ("text", "ocr")))
    typed, scans = sort_out(request, cores=1)
    peers = [("born_digital", typed, "pymupdf4llm", by_pymupdf4llm), ("scans", scans, "stock RapidOCR", by_rapidocr)]
    if shutil.which("tesseract"):
        peers.append(("scans_beside_tesseract", scans, "Tesseract", by_tesseract))
    return {kind: {"peer": name} | _race(files.shards, pecia, peer) for kind, files, name, peer in peers if files.pages}


def _race(shards: Sequence[Shard], pecia: Reader, peer: Reader) -> dict[str, Any]:
    """Turn about, so that a change in the machine's load falls on both."""
    seconds, pages = {pecia: 0.0, peer: 0.0}, sum(len(shard.pages) for shard in shards)
    for read in seconds:
        read(shards[0])
    for shard in shards:
        for read in seconds:
            start = _cpu_s()
            read(shard)
            seconds[read] += _cpu_s() - start
    return {
        "pages": pages,
        "pecia_cpu_s_per_page": seconds[pecia] / pages,
        "peer_cpu_s_per_page": seconds[peer] / pages,
        "ratio": seconds[pecia] / seconds[peer],
    }


def _cpu_s() -> float:
    """Of this process and of the children that have ended."""
    return sum(os.times()[:4])
