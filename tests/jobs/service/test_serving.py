"""Jobs on a real service. Scans are read by a scripted engine, unless a test says OCR."""

import json
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest

from tests.running import PATIENCE_S, committed, ledger, pages_of, wait_for, write_pdf
from tests.service import SCRIPTED, Service, searched

pytestmark = pytest.mark.ray

FACT = "The fog bell was cast in bronze at the foundry of Ardle Point."


def test_parse_reads_a_scan_by_ocr_and_stores_nothing(service, tmp_path):
    before = sorted(service.folder.glob("*/journal/*"))
    scan = write_pdf(tmp_path / "scan.pdf", [FACT, *ledger(1)], scan=True, password="sesame")
    assert service.api.post("/parse", content=scan.read_bytes()).status_code == 400
    reply = service.api.post("/parse", content=scan.read_bytes(), headers={"Pecia-Password": "sesame"})
    assert [(page["lane"], page["text"]) for page in reply.json()["pages"]] == [("ocr", FACT), ("ocr", ledger(1)[0])]
    assert sorted(service.folder.glob("*/journal/*")) == before


def test_a_job_is_paused_waits_for_its_sources_gives_way_and_is_cancelled_and_retried(service):
    slow, corpus = service.root / "slow", service.folder / "jobs"
    write_pdf(slow / "book.pdf", ledger(90, "slow"), scan=True)
    urgent = write_pdf(service.root / "urgent.pdf", ledger(12, "urgent"), scan=True)
    options = ["--corpus", "jobs", "--lanes", ",".join(SCRIPTED), "--name", "Slow book", "--json"]
    job = json.loads(service.pecia("submit", slow, *options).stdout)["id"]
    service.until(job, searched)
    wait_for(lambda: any("jobs-Slow-book" in name for name in datasets(service)))

    slow.rename(service.root / "elsewhere")
    assert str(slow) in service.until(job, lambda job: job["note"])["note"]
    (service.root / "elsewhere").rename(slow)
    before = searched(service.until(job, lambda job: not job["note"]))

    other = service.submit("jobs", urgent, lanes=SCRIPTED, priority=1)
    first = searched(service.until(other, searched) and service.until(job, lambda _: True))
    service.until(other, lambda job: searched(job) == 12)
    assert before <= searched(service.until(job, lambda _: True)) <= first + 6  # Half the lane would give it 11.

    assert service.control(job, "pause")["state"] == "paused"
    assert service.finished(other)["state"] == "done"
    assert service.control(job, "cancel")["state"] == "cancelled"
    read = committed(corpus)
    hits = service.api.post("/corpora/jobs/search", json={"question": "scripted", "doc": "book.pdf"}).json()
    assert hits["hits"]
    assert hits["coverage"]["pages_searched"] == len(read) - 12 < 90
    assert service.api.post(f"/jobs/{job}/resume").status_code == 409

    service.control(job, "retry")
    assert service.finished(job)["state"] == "done"
    assert list(pages_of(corpus).status) == ["read"] * 102
    assert read.items() <= committed(corpus).items()
    assert "1 document, 90 pages" in service.pecia("jobs", "logs", "Slow book").stdout

    assert service.pecia("remove", "urgent.pdf", "--corpus", corpus).returncode == 0
    assert "it was removed" in service.pecia("remove", "urgent.pdf", "--corpus", corpus).stderr
    assert "Left out: 1 document" in service.api.get(f"/jobs/{again(service, other)}/logs").text
    assert list(pd.read_parquet(corpus / "documents").page_count) == [90]
    assert service.api.post("/corpora/jobs/verify", json={"sources": True}).json()["sound"]


def test_orders_are_held_to_roots_hours_and_idempotency_keys(service, tmp_path):
    def submit(source, **order):
        body = {"sources": [str(source)], **order}
        return service.api.post("/corpora/jobs/jobs", json=body, headers={"Idempotency-Key": "tonight"})

    note = write_pdf(service.root / "note.pdf", ledger(1, "night"))
    assert submit(write_pdf(tmp_path / "outside.pdf", ledger(1))).status_code == 403
    assert "no such file" in submit(service.root / "absent.pdf").json()["error"]
    assert "no dense lane" in submit(note, lanes=["dense"]).json()["error"]
    hours = f"{datetime.now() + timedelta(hours=2):%H:%M}-{datetime.now() + timedelta(hours=3):%H:%M}"
    job = submit(note, hours=hours).json()
    assert (job["state"], job["note"]) == ("queued", f"it runs only in the hours {hours}")
    assert submit(note, hours=hours).json()["id"] == job["id"]
    assert submit(note).status_code == 409
    service.control(job["id"], "cancel")


def again(service, job):
    service.control(job, "retry")
    assert service.finished(job)["state"] == "done"
    return job


def datasets(service):
    """Their names, as the Ray dashboard lists them."""
    token = Path(service.process.announced(r"the token in (\S+)\)")).read_text()
    url = service.process.announced(r"Dashboard: (\S+)")
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=PATIENCE_S) as dashboard:
        (job,) = dashboard.get("/api/jobs/").json()
        return [one["dataset"] for one in dashboard.get(f"/api/data/datasets/{job['job_id']}").json()["datasets"]]


def test_a_second_service_on_the_machine_runs_its_own_jobs_and_leaves_no_folder_behind(service, tmp_path):
    second = Service(tmp_path, ["corpus"], serve={"warm_lanes": []})
    second.environment["RAY_ADDRESS"] = service.process.announced(r"Dashboard: (\S+)")
    with second:
        jobs = {
            one: one.submit(corpus, write_pdf(one.root / "both.pdf", ledger(2, "both")), lanes=["text"], name="both")
            for one, corpus in ((service, "beside"), (second, "corpus"))
        }
        for one, job in jobs.items():
            assert (one.finished(job)["state"], one.finished(job)["runs"]) == ("done", 1)
            (listed,) = wait_for(lambda: [name for name in datasets(one) if "-both-" in name])  # noqa: B023
            assert job in listed
        (raylet,) = second.processes("raylet/raylet")
        folder = Path(next(part for part in raylet.cmdline() if part.startswith("--session_dir=")).partition("=")[2])
        assert folder.exists()
        check_that_sigterm_to_all_leaves_a_running_job_queued(second)
    assert not folder.exists()


def check_that_sigterm_to_all_leaves_a_running_job_queued(service):
    """As systemd stops a unit."""
    service.hold.touch()
    job = service.submit("corpus", write_pdf(service.root / "held.pdf", ledger(2), scan=True), lanes=SCRIPTED)
    record = service.folder / f"corpus/jobs/{job}.json"
    wait_for(lambda: json.loads(record.read_text())["progress"])
    for process in service.processes(""):
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    assert service.process.finish() == 0
    assert service.process.survivors() == []
    assert json.loads(record.read_text())["state"] == "queued"


def test_fields_are_extracted_on_the_services_cluster(service):
    source = write_pdf(service.root / "register" / "ship.pdf", ["Ship: Ada of Leith"])
    assert service.finished(service.submit("jobs", source))["state"] == "done"
    order = {"wanted": [{"name": "ship"}], "doc": str(source)}

    events = service.api.post("/corpora/jobs/extract", json=order | {"stream": True}).text
    sheet = service.api.post("/corpora/jobs/extract", json=order).text

    assert '"done":1,"failed":0' in events and ",Ada of Leith,1," in sheet
    wait_for(lambda: any("pecia-extract" in name for name in datasets(service)))
