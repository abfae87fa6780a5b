"""Whether `pecia extract` takes more memory for ten times the documents. No answer model is used."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import pyarrow.parquet as pq

from cluster.errors import PeciaError
from cluster.settings import load_settings
from jobs.benchmarks.made_up_corpus import plain_text, write_corpus
from jobs.benchmarks.meter import memory_kb

DOCUMENTS = (1_000, 10_000)
UNLABELLED = 10  # One document in so many has no labels, and so takes an index and the extractive reader.
FIELDS = "name,type,description\nentry,integer,Entry number\ndues,number,Dues paid\n"
SETTINGS = "answers: {written: false}\ncluster: {dashboard: false}\n"
SAMPLE_S = 1


def run() -> dict[str, Any]:
    few, many = map(_extract, DOCUMENTS)
    return {
        f"{DOCUMENTS[0]:,} documents": few,
        f"{DOCUMENTS[1]:,} documents": many,
        "memory_ratio": many["peak_mb"] / few["peak_mb"],
    }


def _text(number: int) -> str:
    labels = f"Entry number: {number}\nDues paid: £{number % 97}.50\n" if number % UNLABELLED else ""
    return labels + plain_text(number)


def _extract(documents: int) -> dict[str, float]:
    with TemporaryDirectory(prefix="pecia-bench-") as name:
        folder = Path(name)
        write_corpus(folder / "corpus", documents, load_settings().search.embedder, _text)
        (folder / "fields.csv").write_text(FIELDS)
        (folder / "settings.yaml").write_text(SETTINGS)
        arguments = ["extract", "fields.csv", "--corpus", "corpus", "--to", "out.parquet", "--config", "settings.yaml"]
        start, peak_kb = time.perf_counter(), 0
        with (folder / "log").open("w") as log:
            command = [str(Path(sys.executable).with_name("pecia")), *arguments]
            job = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
            while job.poll() is None:
                peak_kb = max(peak_kb, memory_kb(job).total())
                time.sleep(SAMPLE_S)
        if job.returncode:
            raise PeciaError(f"the extraction failed: {(folder / 'log').read_text()}")
        entries = pq.read_table(folder / "out.parquet", columns=["entry"])["entry"]
        return {
            "peak_mb": peak_kb / 1000,
            "job_s": time.perf_counter() - start,
            "found": documents - entries.null_count,
        }
