"""OCR in batches beside OCR one line at a time, on the GPU if there is one. It needs neither Ray nor vLLM.

Scans are rendered beforehand, as a job renders them in other processes. So rendering counts towards the CPU seconds
outside the networks, and not towards the scans a second.
"""

import math
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from threading import Barrier
from typing import Any, NamedTuple, TypeVar

import torch
from rapidfuzz.distance import Levenshtein

from cluster.errors import UsageError
from cluster.placement.plan import GPU_OCR_PAGES_IN_FLIGHT, MOST_OCR_REPLICAS_PER_GPU
from cluster.settings import ReadingSettings
from jobs.running.request import JobRequest
from pipelines.documents.base import DocumentError
from pipelines.pages.prepare import prepare_page
from pipelines.pages.shards import opened
from pipelines.pages.survey import survey_page
from pipelines.readers.ocr.gpu.backend import TorchBackend, cuda_backend
from pipelines.readers.ocr.network import Detect, NetworkBackend, OnnxBackend, OnnxNetwork, Recognise
from pipelines.readers.ocr.reader import OcrReader
from pipelines.readers.ocr.scan import Scan

Input = TypeVar("Input")
Output = TypeVar("Output")

MAX_SCANS = 64  # Every process holds them all, at about 4 MB each.
MIN_GPU_READS = 96  # For each process, so that the last few pages do not decide the rate.


class RenderedScans(NamedTuple):
    scan: Scan
    cpu_s: float


class Method(NamedTuple):
    backend: Callable[[], NetworkBackend]
    threads: int
    description: str


class Pass(NamedTuple):
    """What one process did."""

    texts: list[str]
    reads: int
    start: float
    end: float
    cpu_s: float
    outside_cpu_s: float
    card_bytes: int  # In use on the whole card.


def run(request: JobRequest) -> dict[str, Any]:
    scans = list(islice(_scans_in(request), MAX_SCANS))
    if not scans:
        raise UsageError("these files have no scans; name some whose pages have no text layer")
    return measure(scans, request.settings.reading)


def measure(scans: Sequence[RenderedScans], settings: ReadingSettings) -> dict[str, Any]:
    if torch.cuda.is_available():
        device, processes = torch.cuda.get_device_name(0), min(MOST_OCR_REPLICAS_PER_GPU, os.cpu_count() or 1)
        batched = Method(cuda_backend, GPU_OCR_PAGES_IN_FLIGHT, "torch, half precision")
        single = Method(partial(cuda_backend, half=False, lines_a_round=1), 1, "torch, single precision")
    else:
        device, processes = "cpu", 1
        batched = Method(partial(TorchBackend, "cpu", half=False), GPU_OCR_PAGES_IN_FLIGHT, "torch, single precision")
        single = Method(OnnxBackend, 1, "ONNX Runtime")
    in_batches = _in_processes(batched, scans, settings, processes)
    one_by_one = _in_processes(single, scans, settings, processes)
    render_s = sum(scan.cpu_s for scan in scans) / len(scans)
    return {
        "device": device,
        "scans": len(scans),
        "processes": processes,
        "render_cpu_s_per_scan": render_s,
        "batched": _figures(batched, in_batches, render_s),
        "one_line_at_a_time": _figures(single, one_by_one, render_s),
        "equal_characters_percent": 100 * equal_share(in_batches[0].texts, one_by_one[0].texts),
    }


def equal_share(texts: Sequence[str], others: Sequence[str]) -> float:
    """One minus the edits that turn each text into its counterpart, over their length."""
    pairs = list(zip(texts, others, strict=True))
    edits = sum(Levenshtein.distance(text, other) for text, other in pairs)
    length = sum(max(len(text), len(other)) for text, other in pairs)
    return 1 - edits / max(1, length)


def _scans_in(request: JobRequest) -> Iterator[RenderedScans]:
    """Files and pages that cannot be read are passed over."""
    settings = request.settings.reading
    passwords = [password.get_secret_value() for password in request.passwords]
    for found in request.found:
        with suppress(DocumentError), opened(found.files, passwords) as document:
            for page in range(1, document.page_count + 1):
                with suppress(DocumentError):
                    start = time.process_time()
                    survey = survey_page(document, page, settings)
                    if survey.content is not None:
                        continue
                    if scan := prepare_page(document, page, survey.route, settings).scan:
                        yield RenderedScans(scan, time.process_time() - start)


def _figures(method: Method, passes: Sequence[Pass], render_s: float) -> dict[str, Any]:
    reads = sum(one.reads for one in passes)
    wall_s = max(one.end for one in passes) - min(one.start for one in passes)
    outside_s = sum(one.outside_cpu_s for one in passes) / reads
    figures = {
        "networks": method.description,
        "scans_per_s": reads / wall_s,
        "cpu_s_per_scan_outside_networks": render_s + outside_s,
        "cpu_s_per_scan_in_networks": sum(one.cpu_s for one in passes) / reads - outside_s,
    }
    if card_bytes := max(one.card_bytes for one in passes):
        figures["card_gb_per_process"] = card_bytes / len(passes) / 1e9
    return figures


def _in_processes(
    method: Method, scans: Sequence[RenderedScans], settings: ReadingSettings, processes: int
) -> list[Pass]:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        read = partial(_read_all, method, [one.scan for one in scans], settings, manager.Barrier(processes))
        running = [pool.submit(read) for _ in range(processes)]
        return [one.result() for one in running]


def _read_all(method: Method, scans: list[Scan], settings: ReadingSettings, ready: Barrier) -> Pass:
    torch.set_num_threads(1)
    with ThreadPoolExecutor(method.threads) as threads:
        try:
            backend = _TimedBackend(method.backend())
            read = partial(_read, OcrReader(settings, backend=backend))
            list(threads.map(read, scans if backend.on_gpu else scans[:1]))  # A GPU is slow on each new shape.
        finally:
            ready.wait()  # Also after a failure, or the others would wait for ever.
        copies = math.ceil(MIN_GPU_READS / len(scans)) if backend.on_gpu else 1
        backend.calls_cpu_s.clear()
        start, start_cpu_s = time.monotonic(), time.process_time()
        texts, threads_cpu_s = zip(*threads.map(read, scans * copies), strict=True)
        end, cpu_s = time.monotonic(), time.process_time() - start_cpu_s
    free_bytes, card_bytes = torch.cuda.mem_get_info() if backend.on_gpu else (0, 0)
    outside_cpu_s = sum(threads_cpu_s) - sum(backend.calls_cpu_s)
    return Pass(list(texts[: len(scans)]), len(texts), start, end, cpu_s, outside_cpu_s, card_bytes - free_bytes)


def _read(reader: OcrReader, scan: Scan) -> tuple[str, float]:
    """The page's text, and the CPU seconds that this thread spent on it."""
    start = time.thread_time()
    content = reader.read(scan)
    cpu_s = time.thread_time() - start
    return " ".join(word for block in content.blocks for word in block.text.split()), cpu_s


class _TimedBackend:
    """Notes the CPU time that the reading threads spend in calls to the networks."""

    def __init__(self, backend: NetworkBackend) -> None:
        self._backend = backend
        self.on_gpu = backend.on_gpu
        self.lines_a_round = backend.lines_a_round
        self.calls_cpu_s: list[float] = []

    def detector(self, network: OnnxNetwork) -> Detect:
        return partial(self._call, self._backend.detector(network))

    def recogniser(self, network: OnnxNetwork) -> Recognise:
        return partial(self._call, self._backend.recogniser(network))

    def _call(self, function: Callable[[Input], Output], argument: Input) -> Output:
        start = time.thread_time()
        result = function(argument)
        self.calls_cpu_s.append(time.thread_time() - start)
        return result
