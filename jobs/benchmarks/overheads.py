"""What Pecia costs whatever the work: a small job, a change to a large corpus, an idle service, a start, a command."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from cluster.settings import Settings, load_settings
from jobs.benchmarks.harness import apart
from jobs.benchmarks.made_up_corpus import doc_id_of, write_corpus
from jobs.benchmarks.meter import Meter
from jobs.benchmarks.paper import prose, write_typed
from jobs.benchmarks.service import BenchService, running_service
from jobs.benchmarks.start import cold_start, running_empty_app

DOCUMENTS = {"small": 100, "large": 10_000}
OTHER_CORPORA = ("third", "fourth")
TRIALS = 7
SETTLE_S, IDLE_S = 10, 30
PAUSE_S = 0.5  # Between trials, for the last one's sealing.
IMPORT_RAY = (sys.executable, "-c", "import ray.data, ray.serve")
PECIA = (sys.executable, "-P", "-c", "from jobs.cli.main import main; main()")

Trial = Callable[[BenchService, str, int], float]


def run() -> dict[str, Any]:
    settings = load_settings()
    import_s = median(_timed(partial(subprocess.run, IMPORT_RAY, check=True)) for _ in range(3))
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        corpora = [
            apart(write_corpus, Path(folder, name), n, settings.search.embedder) for name, n in DOCUMENTS.items()
        ]
        with running_service([*map(str, corpora), *OTHER_CORPORA]) as service:
            for corpus in (*DOCUMENTS, *OTHER_CORPORA):
                _one_file_job_s(service, corpus, -1)
            idle, jobs = _idle_cores(service.process), _by_size(service, _one_file_job_s)
            changes = {"correction": _by_size(service, _correction_s)}
            changes["search_after_a_removal"] = _by_size(service, _search_after_removal_s)
        commands = _commands(corpora[0])
    return {
        "one_file_job": {"seconds": jobs["small_s"], "import_ray_s": import_s, "ratio": jobs["small_s"] / import_s},
        f"at_{DOCUMENTS['large']}_documents_against_{DOCUMENTS['small']}": {"one_file_job": jobs, **changes},
        "idle_service": _beside_idle_ray(idle, settings),
        "cold_start": cold_start(settings),
        "commands": commands,
    }


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _by_size(service: BenchService, trial: Trial) -> dict[str, float]:
    seconds: dict[str, list[float]] = {corpus: [] for corpus in DOCUMENTS}
    for corpus in DOCUMENTS:
        for number in range(TRIALS):
            time.sleep(PAUSE_S)
            seconds[corpus].append(trial(service, corpus, number))
    small_s, large_s = map(median, seconds.values())
    return {"small_s": small_s, "large_s": large_s, "ratio": large_s / small_s}


def _one_file_job_s(service: BenchService, corpus: str, number: int) -> float:
    write_typed(file := service.root / f"{corpus}-{number}.pdf", prose(file.name, 8))
    return _timed(lambda: service.await_job(service.submit(file, corpus=corpus)))


def _correction_s(service: BenchService, corpus: str, number: int) -> float:
    """Until a search finds the new word."""
    page, word = f"/corpora/{corpus}/documents/{doc_id_of(number)}/pages/1", f"mended{number}"
    reading = service.api.get(page).raise_for_status().json()["reading"]["id"]
    start = time.perf_counter()
    body = {"reading": reading, "blocks": [{"source": 0, "text": word}]}
    service.api.post(f"{page}/correction", json=body).raise_for_status()
    found = service.api.post(f"/corpora/{corpus}/search", json={"question": word, "all": True}).raise_for_status()
    assert found.json()["total"] == 1
    return time.perf_counter() - start


def _search_after_removal_s(service: BenchService, corpus: str, number: int) -> float:
    service.api.post(f"/corpora/{corpus}/remove", json={"docs": [doc_id_of(TRIALS + number)]}).raise_for_status()
    question = {"question": prose((corpus, number), 1)}
    return _timed(lambda: service.api.post(f"/corpora/{corpus}/search", json=question).raise_for_status())


def _idle_cores(root: psutil.Process) -> dict[str, float]:
    """By role."""
    time.sleep(SETTLE_S)
    meter = Meter(root)
    time.sleep(IDLE_S)
    return meter.cpu_ms_per(1000 * IDLE_S)


def _beside_idle_ray(idle: dict[str, float], settings: Settings) -> dict[str, Any]:
    with running_empty_app(settings) as process:
        baseline = sum(_idle_cores(process).values())
    cores = sum(idle.values())
    return {"cores": cores, "idle_ray_cores": baseline, "ratio": cores / baseline, "of_which": idle}


def _commands(corpus: Path) -> dict[str, float]:
    """CPU seconds with no service, and for scale those of importing Ray."""
    commands = {
        "status_cpu_s": (*PECIA, "status", "--corpus", str(corpus)),
        "ask_cpu_s": (*PECIA, "ask", prose(50, 1), "--corpus", str(corpus)),
        "import_ray_cpu_s": IMPORT_RAY,
    }
    return {name: median(_cpu_s(command) for _ in range(3)) for name, command in commands.items()}


def _cpu_s(command: tuple[str, ...]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
