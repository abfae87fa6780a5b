"""Kills parts of a real service while it reads, and compares the result with an undisturbed run's.

python -m tests.chaos FOLDER KILLS [SEED]
"""

import random
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.job_records.records import UNFINISHED
from pipelines.storage.storage import Storage
from tests.running import committed, ledger, pecia, write_pdf
from tests.service import SCRIPTED, Service

CLUSTER = "the whole cluster"
VICTIMS = {
    "the scheduler": r"^ray::Scheduler",
    "the writer": r"^ray::CorpusWriterActor",
    "an indexer": r"^ray::IndexerActor",
    "a worker": r"^ray::(IDLE|MapBatches|inspect|survey|render)",
    "a lane replica": r"^ray::ServeReplica:pecia-standard",
    "the question replica": r"^ray::ServeReplica:pecia-questions",
    CLUSTER: None,
}
SLOW = (CLUSTER, "the question replica")
SCANS, SCAN_PAGES, TYPED, TYPED_PAGES = 4, 12, 3, 6
PAGES = SCANS * SCAN_PAGES + TYPED * TYPED_PAGES


def write_archive(service):
    archive = service.root / "chaos"
    if not archive.exists():
        for number in range(SCANS):
            write_pdf(archive / f"{number}-scan.pdf", ledger(SCAN_PAGES, f"pier {number}"), scan=True)
        for number in range(TYPED):
            write_pdf(archive / f"{number}-typed.pdf", ledger(TYPED_PAGES, f"wharf {number}"))
    return archive


def read_calmly(service, corpus):
    assert service.finished(service.submit(corpus, write_archive(service), lanes=SCRIPTED))["state"] == "done"
    return outcome(service.folder / corpus)


def read_with_kills(service, corpus, chance, repeats=1):
    """Each victim in a random order, after a random number of pages and a random pause. Says who died.

    Those that are quick to start again are killed `repeats` times.
    """
    job_id, folder = service.submit(corpus, write_archive(service), lanes=SCRIPTED), service.folder / corpus
    victims = [victim for victim in VICTIMS for _ in range(1 if victim in SLOW else repeats)]
    chance.shuffle(victims)
    killed, kept = [], {}
    for victim, pages in zip(victims, sorted(chance.choices(range(PAGES + 1), k=len(victims))), strict=True):
        service.process.until(lambda: len(committed(folder)) >= pages)  # noqa: B023
        time.sleep(chance.random() / 2)
        kept = committed(folder) | kept
        killed += [victim] * _kill(service, job_id, VICTIMS[victim], chance)
        _hold_until_it_answers(service, job_id)
    assert service.finished(job_id)["state"] == "done"
    assert kept.items() <= committed(folder).items(), "a page that was committed has been read again"
    return killed


def outcome(corpus):
    verdict = pecia("verify", "--corpus", corpus)
    assert verdict.returncode == 0, verdict.stdout
    pages, chunks = (_rows(Storage(corpus), table) for table in ("pages", "chunks"))
    return (
        sorted((row["doc_id"], row["page"], row["status"], row["lane"], row["text"]) for row in pages),
        sorted((row["doc_id"], row["chunk"], row["text"]) for row in chunks),
    )


def _rows(storage, table):
    files = (pa.BufferReader(storage.read(f"{table}/{name}")) for name in storage.names(table))
    return [row for file in files for row in pq.read_table(file).to_pylist()]


def _kill(service, job_id, pattern, chance):
    """False if the job ended before there was such a process to kill."""
    job = service.until(job_id, lambda job: job["state"] not in UNFINISHED or not pattern or service.processes(pattern))
    if job["state"] not in UNFINISHED:
        return False
    if pattern is None:
        service.restart()
        return True
    with suppress(IndexError, psutil.NoSuchProcess):
        victims = service.processes(pattern)
        # Each corpus has a writer, and that of this job is the one that holds its lock.
        for victim in _with_lock(victims) if "Writer" in pattern else [chance.choice(victims)]:
            victim.kill()
            return True
    return False


def _with_lock(writers):
    return [writer for writer in writers if any(file.path.endswith("/.lock") for file in writer.open_files())]


def _hold_until_it_answers(service, job_id):
    """The next kill needs the API, and the job would be done before a new question replica is up."""
    service.hold.touch()
    try:
        service.until(job_id, lambda job: True)
    finally:
        service.hold.unlink()


def main(folder, kills, seed=0):
    chance, killed, folder = random.Random(int(seed)), Counter(), Path(folder)
    with Service(folder, ["calm", "stormy-1"]) as service:
        expected = read_calmly(service, "calm")
        for number in count(1):
            corpus = f"stormy-{number}"
            service.corpora = [str(folder / corpus), str(folder / f"stormy-{number + 1}")]  # For its next start.
            victims = read_with_kills(service, corpus, chance, repeats=3)
            assert outcome(folder / corpus) == expected
            killed.update(victims)
            print(f"{corpus} is the same as calm. Kills so far: {dict(killed)}", file=sys.stderr, flush=True)
            if killed.total() >= int(kills):
                return
            if CLUSTER not in victims:
                service.restart()


if __name__ == "__main__":
    main(*sys.argv[1:])
