"""Pecia end to end, beside its peers on all cores. Each ratio is of pages a second, unless its name says otherwise."""

import math
import random
from collections import defaultdict
from functools import partial
from importlib.util import find_spec
from typing import Any

from cluster.errors import UsageError
from cluster.placement.hardware import local_hardware
from cluster.settings import Settings
from jobs.benchmarks import embedding, lanes
from jobs.benchmarks.archive import Archive, at_fast, sort_out
from jobs.benchmarks.harness import apart
from jobs.benchmarks.pool import pooled
from jobs.benchmarks.readers import by_pecia, by_pymupdf4llm, by_rapidocr, readings_in
from jobs.benchmarks.warm_job import Goal, Timed, timed_job
from jobs.running.request import JobRequest
from pipelines.pages.steps import Steps
from pipelines.search.chunks import chunks_of, searchable_text

# A job's files are copied until they are this much work for a plain pool.
JOB_S = 60
OCR_JOB_S = 240  # These also start replicas, and end with one core idle while the other reads a last page.
CHUNKS_PER_CORE = 300

Figures = dict[str, Any]


def run(request: JobRequest, gpu_hour_price: float) -> Figures:
    settings = request.settings
    if settings.cluster.address:
        raise UsageError("this benchmark measures one machine; leave cluster.address out of the settings")
    cores = local_hardware(settings).cpus
    typed, scans = sort_out(request, cores)
    results: Figures = {"cores": cores}
    if typed.pages:
        if not find_spec("pymupdf4llm"):
            raise UsageError("the baseline for born-digital files is not installed; install Pecia's `bench` extra")
        results["born_digital"] = born_digital(settings, typed, cores)
        results["embedding"] = embedded(settings, typed, cores)
    if scans.pages:
        results["scans"] = scanned(settings, scans, cores)
    results["ray"] = rays_cost(settings, Archive(typed.shards + scans.shards), cores)
    if lanes.measurable_lanes(settings):
        results["lanes"] = lanes.run(request, gpu_hour_price)
    return results


def born_digital(settings: Settings, typed: Archive, cores: int) -> Figures:
    texts, peer = pooled(by_pymupdf4llm, typed.shards, typed.shards[:1], cores)
    documents: dict[str, list[str]] = defaultdict(list)
    for shard, pages in zip(typed.shards, texts, strict=True):
        documents[shard.doc_id] += pages
    sealing_s = apart(embedding.stock_sealing, settings.search.embedder, list(documents.values()))
    peer_sealed = 1 / (1 / peer + sealing_s / typed.pages)

    fast = at_fast(settings)
    usual = timed_job(settings, typed, _copies(typed, _pool_rate(settings, typed, cores)), "read")
    tenth = math.ceil(_copies(typed, _pool_rate(fast, typed, cores)) / 10)
    few, many = (timed_job(fast, typed, copies, "read") for copies in (tenth, 10 * tenth))
    return {
        "searchable": _beside(usual, "searchable", "pymupdf4llm", peer) | _also_read(usual, peer),
        "searchable_if_fast": _beside(many, "searchable", "pymupdf4llm", peer) | _also_read(many, peer),
        "a_tenth_of_that_job": _beside(few, "searchable", "pymupdf4llm", peer) | _also_read(few, peer),
        "cost_ratio_at_ten_times": few.rate("read") / many.rate("read"),
        "sealed": _beside(
            timed_job(settings, typed, _copies(typed, 3 * peer_sealed), "sealed"),
            "sealed",
            "pymupdf4llm, sentence-transformers and FAISS",
            peer_sealed,
        ),
    }


def embedded(settings: Settings, typed: Archive, cores: int) -> Figures:
    parts, _ = pooled(partial(readings_in, Steps(settings, ("text",))), typed.shards, (), cores)
    texts = [searchable_text(chunk) for readings in parts for reading in readings for chunk in chunks_of(reading)]
    texts = random.Random(0).sample(texts, min(len(texts), CHUNKS_PER_CORE * cores))
    pecia = len(texts) / apart(embedding.by_pecia, settings.search.embedder, texts, cores)
    stock = len(texts) / apart(embedding.by_stock, settings.search.embedder, texts)
    return {"chunks": len(texts), "chunks_per_s": pecia, "stock_chunks_per_s": stock, "ratio": pecia / stock}


def scanned(settings: Settings, scans: Archive, cores: int) -> Figures:
    _, peer = pooled(by_rapidocr, scans.shards, scans.shards[:1], cores)
    job = timed_job(settings, scans, _copies(scans, 2 * peer, OCR_JOB_S), "sealed")
    return _beside(job, "sealed", "stock RapidOCR", peer)


def rays_cost(settings: Settings, mixed: Archive, cores: int) -> Figures:
    pool = _pool_rate(settings, mixed, cores)
    job = timed_job(settings, mixed, _copies(mixed, pool, OCR_JOB_S), "read")
    return _beside(job, "read", "Pecia's page functions in a pool", pool)


def _pool_rate(settings: Settings, archive: Archive, cores: int) -> float:
    """The last shard is a scan if there is one, so OCR is warm."""
    return pooled(partial(by_pecia, Steps(settings, ("text", "ocr"))), archive.shards, archive.shards[-1:], cores)[1]


def _copies(archive: Archive, pages_per_s: float, seconds: float = JOB_S) -> int:
    return math.ceil(seconds * pages_per_s / archive.pages)


def _beside(job: Timed, goal: Goal, baseline: str, pages_per_s: float) -> Figures:
    return {
        "pages": job.pages,
        "pages_per_s": job.rate(goal),
        "baseline": baseline,
        "baseline_pages_per_s": pages_per_s,
        "ratio": job.rate(goal) / pages_per_s,
        "cpu_ms_per_page": job.cpu_ms_per_page,
    }


def _also_read(job: Timed, pages_per_s: float) -> Figures:
    return {"ratio_when_ocr_is_done_too": job.rate("read") / pages_per_s}
