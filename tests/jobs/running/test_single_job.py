"""Whole jobs on an embedded Ray."""

import re
import signal
import sys
from pathlib import Path

import faiss
import httpx
import pandas as pd
import pytest

from jobs.benchmarks.scripted import scripted_lane
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.follower import Follower
from pipelines.store.selection import Selection, select
from tests import faulty_pages
from tests.running import (
    Background,
    committed,
    ledger,
    pages_of,
    pecia,
    pecia_json,
    start_run,
    wait_for,
    watched_environment,
    write_pdf,
    write_settings,
)

pytestmark = pytest.mark.ray

FACT = "The fog bell was cast in bronze at the foundry of Ardle Point."
QUESTION = {"question": "Where was the fog bell cast?", "doc": "log.pdf"}
PASSWORD = "sesame-4471"


def test_answers_over_http_while_a_scan_is_half_read_and_again_when_it_is_whole(tmp_path):
    archive, corpus, outbound = tmp_path / "archive", tmp_path / "corpus", tmp_path / "outbound.log"
    write_pdf(archive / "log.pdf", [FACT, *ledger(39)], scan=True)
    write_pdf(archive / "locked.pdf", ledger(2, "secret"), password=PASSWORD)
    (tmp_path / "jobs.py").write_text("raise SystemExit('the current folder hid a package')")
    settings = write_settings(tmp_path, lanes={"ocr": {"max_replicas": 1}}, cluster={"dashboard": True})
    arguments = ["archive", "--corpus", "corpus", "--config", settings, "--password", PASSWORD, "--stay"]

    with start_run(tmp_path, *arguments, cwd=tmp_path, env=watched_environment(outbound)) as job:
        api = httpx.Client(base_url=job.announced(r"Questions: (\S+)"), timeout=300, trust_env=False)

        def ask(wanted):
            reply = api.post("/ask", json=QUESTION).json()
            return reply if "coverage" in reply and wanted(reply) else None

        early = job.until(lambda: ask(lambda reply: reply["answer"]))
        citation = early["citations"][0]
        assert (citation["document"], citation["page"]) == ("log.pdf", 1)
        assert "foundry of Ardle Point" in citation["quote"]
        assert all(0.05 < left < right < 0.95 and 0.05 < top < low < 0.2 for left, top, right, low in citation["boxes"])
        assert 1 <= early["coverage"]["pages_searched"] < early["coverage"]["pages_total"] == 40
        assert not early["coverage"]["complete"]

        late = job.until(lambda: ask(lambda reply: reply["coverage"]["complete"]))
        assert late["coverage"]["pages_searched"] == late["coverage"]["pages_embedded"] == 40
        assert late["citations"][0]["page"] == 1
        job.announced("(Still answering)")
        assert api.get("/status").json()["lanes"]["ocr"]["done"] == 40
        check_dashboard(job)

        job.signal_group(signal.SIGINT)
        assert job.finish() == 0
        assert job.survivors() == []
        assert re.fullmatch(r"Done in .*: 2 documents, 42 pages \(2 text, 40 ocr\)\.\n", job.out)
        assert "No GPU found" in job.err or "vLLM" in job.err
        assert not re.search("INFO|WARNING|pid=", job.err)

    assert not outbound.exists(), outbound.read_text()
    assert not [file for file in corpus.rglob("*") if file.is_file() and PASSWORD.encode() in file.read_bytes()]
    documents, chunks = pd.read_parquet(corpus / "documents"), pd.read_parquet(corpus / "chunks")
    assert sorted(documents.page_count) == [2, 40]
    assert set(documents.status) == {"done"}
    for doc_id in documents.doc_id:
        assert faiss.read_index(str(corpus / "indexes" / f"{doc_id}.faiss")).ntotal == (chunks.doc_id == doc_id).sum()
    assert pecia_json("ask", QUESTION["question"], "--corpus", corpus)["citations"][0]["page"] == 1


def check_dashboard(job):
    token = Path(job.announced(r"the token in (\S+)\)")).read_text()
    dashboard = httpx.Client(base_url=job.announced(r"Dashboard: (\S+)"), timeout=60, trust_env=False)
    assert dashboard.get("/api/jobs/").status_code == 401
    dashboard.headers["Authorization"] = f"Bearer {token}"
    (listed,) = dashboard.get("/api/jobs/").json()
    assert "pecia run" in listed["entrypoint"]
    assert PASSWORD not in listed["entrypoint"]
    (dataset,) = dashboard.get(f"/api/data/datasets/{listed['job_id']}").json()["datasets"]
    assert dataset["dataset"].startswith("pecia-")
    apps = dashboard.get("/api/serve/applications/").json()["applications"].values()
    assert {name for app in apps for name in app["deployments"]} == {"ocr", "questions"}


@pytest.mark.slow
def test_a_killed_or_interrupted_job_resumes_with_every_page_once_and_none_read_again(tmp_path):
    archive, corpus = tmp_path / "archive", tmp_path / "corpus"
    write_pdf(archive / "scan.pdf", ledger(24), scan=True)
    write_pdf(archive / "typed.pdf", ledger(20, "coal"))
    arguments = [archive, "--corpus", corpus, "--config", write_settings(tmp_path, lanes={"ocr": {"max_replicas": 1}})]

    with start_run(tmp_path, *arguments) as job:
        job.until(lambda: len(committed(corpus)) >= 23)
        job.process.kill()
        wait_for(lambda: not job.survivors())
    after_kill = committed(corpus)

    with start_run(tmp_path, *arguments) as job:
        job.until(lambda: len(committed(corpus)) > len(after_kill))
        (writer,) = [one for one in job.survivors() if " ".join(one.cmdline()).startswith("ray::CorpusWriterActor")]
        writer.kill()
        without_writer = len(committed(corpus))
        job.until(lambda: len(committed(corpus)) > without_writer)
        job.signal_group(signal.SIGINT)
        assert job.finish() == 1
        assert job.survivors() == []
        assert job.err.endswith("Run the same command again to resume.\n")
    after_interrupt = committed(corpus)
    assert after_kill.items() <= after_interrupt.items()
    assert len(after_interrupt) < 44
    assert pecia_json("status", "--corpus", corpus)["job"]["state"] == "interrupted"

    assert pecia("run", *arguments).returncode == 0
    pages = pages_of(corpus)
    assert len(pages) == 44
    assert all(f"Entry {row.page} of" in row.text for row in pages.itertuples())
    assert after_interrupt.items() <= {(r.doc_id, r.page): int(r.reading_id, 16) for r in pages.itertuples()}.items()
    assert pd.read_parquet(corpus / "history").empty
    assert pecia("verify", "--corpus", corpus).returncode == 0
    assert "Nothing is left to do" in pecia("run", *arguments).stderr


@pytest.mark.slow
def test_pages_that_hang_or_crash_native_code_fail_alone(tmp_path):
    archive, corpus = tmp_path / "archive", tmp_path / "corpus"
    write_pdf(archive / "typed.pdf", ledger(5))
    write_pdf(archive / "scan.pdf", ledger(2, "coal"), scan=True)
    (archive / "broken.pdf").write_bytes(b"%PDF-1.7 and nothing more")
    settings = write_settings(tmp_path, limits={"page_timeout_s": 8})

    with Background(tmp_path, sys.executable, "-m", faulty_pages.__name__, archive, corpus, settings) as job:
        assert job.finish() == 3
        assert re.search(r"typed.pdf, page 4: .*ran past 8 s", job.out)
        assert "broken.pdf: " in job.out
    documents = pd.read_parquet(corpus / "documents").explode("names").set_index("names")
    assert documents.status.to_dict() == {"typed.pdf": "partial", "scan.pdf": "partial", "broken.pdf": "failed"}
    pages = pages_of(corpus).set_index("doc_id")
    assert list(pages.status[documents.doc_id["typed.pdf"]]) == ["read", "failed", "read", "failed", "read"]
    assert list(pages.status[documents.doc_id["scan.pdf"]]) == ["failed", "read"]
    assert set(pages.error_code.dropna()) == {"crashed"}


def test_a_question_moves_the_last_document_before_nine_tenths_of_the_backlog(tmp_path):
    archive, corpus, hold = tmp_path / "archive", tmp_path / "corpus", tmp_path / "hold"
    template = write_pdf(tmp_path / "one.pdf", ledger(1), scan=True).read_bytes()
    archive.mkdir()
    for number in range(150):
        (archive / f"{number:03}.pdf").write_bytes(template + f"\n% {number}\n".encode())
    write_pdf(archive / "zzz.pdf", ledger(4), scan=True)
    hold.touch()
    lane = scripted_lane("scripted", hold=hold) | {"pages_in_flight": 2}
    settings = write_settings(tmp_path, lanes={"use": ["standard"], "standard": lane})

    with start_run(tmp_path, archive, "--corpus", corpus, "--config", settings) as job:
        api = httpx.Client(base_url=job.announced(r"Questions: (\S+)"), timeout=300, trust_env=False)

        def coverage():
            return api.post("/ask", json={"question": "What was paid?", "doc": "zzz.pdf"}).json().get("coverage")

        job.until(lambda: api.get("/status").json()["lanes"]["standard"]["replicas"])
        assert coverage()["pages_searched"] == 0
        job.until(lambda: coverage()["pages_total"] == 4 and not list((corpus / "cache/asked").glob("*.json")))
        hold.unlink()
        job.until(lambda: coverage()["complete"])
    documents = committed_times(corpus)
    assert sum(at < documents["zzz.pdf"] for at in documents.values()) <= 15


def committed_times(corpus):
    """When each document's latest reading was made."""
    storage = Storage(corpus)
    readings = sorted(select(Follower(storage).catalogue, Contents(storage), Selection()), key=lambda pair: pair[1].at)
    return {document.title: reading.at for document, reading in readings}
