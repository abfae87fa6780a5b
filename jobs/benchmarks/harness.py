"""What the benchmarks share."""

import multiprocessing
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import ParamSpec, TypeVar

import psutil
import pyarrow.parquet as pq

from cluster.errors import PeciaError
from jobs.cli.output.terminal import Terminal
from jobs.running.request import JobRequest
from jobs.running.single_job import run
from pipelines.model.reading import Reading
from pipelines.pages.shards import Shard, shards_of
from pipelines.pages.steps import Steps
from pipelines.store.tables.rows import reading_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

POLL_S = 0.5


def apart(work: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
    """In a new process, which gives back its GPU and its Ray when it ends."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments, **named).result()


@contextmanager
def background(work: Callable[..., object], *arguments: object) -> Iterator[psutil.Process]:
    """In a new process, which is interrupted as by Ctrl-C if it has not ended."""
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    watched = psutil.Process(process.pid)
    try:
        yield watched
    finally:
        if process.is_alive():
            watched.send_signal(signal.SIGINT)
        process.join()


def until(process: psutil.Process, condition: Callable[[], Result | None], poll_s: float = POLL_S) -> Result:
    while not (result := condition()):
        if process.status() == psutil.STATUS_ZOMBIE:
            raise PeciaError("a process of the benchmark ended early")
        time.sleep(poll_s)
    return result


def run_job(request: JobRequest, corpus: Path, stay: bool = False) -> int:
    return run(request, corpus, Terminal().aside(), stay=stay)


def readings_of_job(request: JobRequest) -> list[Reading]:
    """Runs a real job into a corpus that is then thrown away. Gives the vision models' readings, with their replies."""
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        if apart(run_job, request, Path(folder)) not in (0, 3):
            raise PeciaError("the benchmark's job was stopped")
        readings = map(reading_of, pq.read_table(Path(folder, "history")).to_pylist())
        return [reading for reading in readings if reading.content.raw is not None]


def busy_span(reading: Reading) -> tuple[float, float]:
    """When a replica held the page."""
    return reading.at.timestamp() - reading.timings.read_s, reading.at.timestamp()


def shards_in(request: JobRequest, steps: Steps) -> list[Shard]:
    """Of every distinct document that opens."""
    inspections = {(one := steps.inspect(found)).doc_id: (found, one) for found in request.found}
    size = request.settings.limits.shard_pages
    return [
        shard
        for found, one in inspections.values()
        for shard in shards_of(found, one, range(1, sum(one.file_pages) + 1), size)
    ]
