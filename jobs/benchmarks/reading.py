"""The CPU seconds that a page costs to read, beside pymupdf4llm for born-digital files and stock RapidOCR for scans.

Both sides run in this process on one thread. Loading models, Ray and embedding are left out.
"""

import time
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from jobs.benchmarks.harness import shards_in
from jobs.request import Request
from pipelines.checks.language import with_language
from pipelines.layout.markdown import to_markdown
from pipelines.readers.ocr.reader import OcrReader
from pipelines.readers.ocr.scan import Scan
from pipelines.shards import Shard, opened
from pipelines.steps import Steps
from pipelines.store.events import Read, Routed
from pipelines.store.state import PageState

STOCK_DPI = 200
Reader = Callable[[Shard], object]


def run(request: Request) -> dict[str, Any]:
    steps, ocr = Steps(request.settings, ("text", "ocr")), OcrReader(request.settings.reading)

    def pecia(shard: Shard) -> None:
        for event, _ in steps.survey(shard, [PageState()] * len(shard.pages)):
            if isinstance(event, Read | Routed) and event.due == "ocr":
                _, scan = steps.render(shard, event.page, event.route, "ocr")
                if isinstance(scan, Scan):
                    to_markdown(with_language(ocr.read(scan), None).blocks)

    def is_scan(shard: Shard) -> bool:
        return any(isinstance(event, Routed) for event, _ in steps.survey(shard, [PageState()] * len(shard.pages)))

    kinds = sorted(((is_scan(shard), shard) for shard in shards_in(request, steps)), key=lambda pair: pair[0])
    results = {}
    for scanned, pairs in groupby(kinds, key=lambda pair: pair[0]):
        name, peer = ("stock RapidOCR", _rapidocr()) if scanned else ("pymupdf4llm", _pymupdf4llm)
        results["scans" if scanned else "born_digital"] = {"peer": name} | _race([s for _, s in pairs], pecia, peer)
    return results


def _race(shards: Sequence[Shard], pecia: Reader, peer: Reader) -> dict[str, Any]:
    """Turn about, so that a change in the machine's load falls on both."""
    seconds, pages = {pecia: 0.0, peer: 0.0}, sum(len(shard.pages) for shard in shards)
    for read in seconds:
        read(shards[0])
    for shard in shards:
        for read in seconds:
            start = time.process_time()
            read(shard)
            seconds[read] += time.process_time() - start
    return {
        "pages": pages,
        "pecia_cpu_s_per_page": seconds[pecia] / pages,
        "peer_cpu_s_per_page": seconds[peer] / pages,
        "ratio": seconds[pecia] / seconds[peer],
    }


def _pymupdf4llm(shard: Shard) -> object:
    import pymupdf4llm

    return pymupdf4llm.to_markdown(str(shard.files[0].path), pages=[page - 1 for page in shard.pages], use_ocr=False)


def _rapidocr() -> Reader:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1})

    def read(shard: Shard) -> object:
        with opened(shard.files, ()) as document:
            images = (document.render(page - shard.offset, STOCK_DPI, max_pixels=10**8) for page in shard.pages)
            return [engine(np.asarray(image)) for image in images]

    return read
