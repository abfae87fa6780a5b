"""Ways to read a shard in a plain process: Pecia's own page functions, and the peers as they come."""

import io
import os
import subprocess
from functools import cache
from typing import Any
from unittest.mock import patch

import msgspec
import numpy as np

from jobs.running.ocr_sample import own_ocr
from pipelines.checks.language import with_language
from pipelines.layout.markdown import to_markdown
from pipelines.model.reading import Reading
from pipelines.pages.shards import Shard, opened
from pipelines.pages.steps import Steps
from pipelines.readers.ocr.scan import Scan
from pipelines.store.events import Read, Routed
from pipelines.store.state import PageState

STOCK_DPI = 200
TESSERACT_DPI = 300


def scanned_pages(steps: Steps, shard: Shard) -> int:
    """Those that go to OCR. At the quality `fast`, that is those with no sound text layer."""
    entries = steps.survey(shard, [PageState()] * len(shard.pages))
    return sum(isinstance(event, Read | Routed) and event.due == "ocr" for event, _ in entries)


def readings_in(steps: Steps, shard: Shard) -> list[Reading]:
    """Of the pages that have a text layer."""
    entries = steps.survey(shard, [PageState()] * len(shard.pages))
    readings = (msgspec.msgpack.decode(body, type=Reading) for _, body in entries if body)
    return [reading for reading in readings if reading.status == "read"]


def by_pecia(steps: Steps, shard: Shard) -> None:
    for event, _ in steps.survey(shard, [PageState()] * len(shard.pages)):
        if isinstance(event, Read | Routed) and event.due == "ocr":
            _, scan = steps.render(shard, event.page, event.route, "ocr")
            if isinstance(scan, Scan):
                to_markdown(with_language(own_ocr(steps.settings.reading).read(scan), None).blocks)


def by_pymupdf4llm(shard: Shard) -> list[str]:
    pages = [page - 1 for page in shard.pages]
    parts = _pymupdf4llm().to_markdown(shard.files[0].address, pages=pages, use_ocr=False, page_chunks=True)
    return [part["text"] for part in parts]


def by_rapidocr(shard: Shard) -> None:
    with opened(shard.files, ()) as document:
        for page in shard.pages:
            _stock_ocr()(np.asarray(document.render(page - shard.offset, STOCK_DPI, max_pixels=10**8)))


def by_tesseract(shard: Shard) -> None:
    """The program, in English and on one thread."""
    command = ["tesseract", "-", "-", "--dpi", str(TESSERACT_DPI)]
    with opened(shard.files, ()) as document:
        for page in shard.pages:
            image = io.BytesIO()
            document.render(page - shard.offset, TESSERACT_DPI, max_pixels=10**8).convert("L").save(image, "PPM")
            alone = os.environ | {"OMP_THREAD_LIMIT": "1"}
            subprocess.run(command, input=image.getvalue(), env=alone, capture_output=True, check=True)


@cache
def _pymupdf4llm() -> Any:
    """On one thread, as the others are. It has no setting for that, and in a pool its threads fight for the cores."""
    import onnxruntime

    def one_thread(options: Any = onnxruntime.SessionOptions) -> Any:
        (chosen := options()).intra_op_num_threads = 1
        return chosen

    with patch.object(onnxruntime, "SessionOptions", one_thread):
        import pymupdf4llm
    return pymupdf4llm


@cache
def _stock_ocr() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1})
