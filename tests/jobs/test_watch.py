import io
import os
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from rich.console import Console

from cluster.errors import ForbiddenError
from jobs.client.client import Client
from jobs.watch.arrivals import Arrivals
from jobs.watch.submitter import Submitter
from pipelines.job_records.orders import Order
from pipelines.sources.discover import discover
from tests.backends import ScriptedBackend, serving


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("jobs.watch.submitter.AWAY_S", 0)
    monkeypatch.setattr("jobs.watch.submitter.REVIEW_S", 0)
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def backend(inbox):
    return ScriptedBackend(inbox / "corpus", serve={"roots": [str(inbox)]})


def put(folder, *names, data=b"%PDF-1"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def watch(url, folder, *steps, upload=False):
    """Watches for one look at the folder, and one more after each step. Returns what it said."""
    arrivals, console = Arrivals(str(folder), settle_s=0, poll_s=0), Console(file=io.StringIO(), soft_wrap=True)

    def ticks():
        for step in (lambda: None, *steps):
            step()
            yield from (arrivals.look((), 0) for _ in range(2))

    with Client(url, retry_s=0) as client:
        Submitter(client, None, Order((str(folder),)), (), upload, SimpleNamespace(out=console, err=console)).run(
            ticks()
        )
    return console.file.getvalue()


def batches(backend):
    """The names that each job gives its documents."""
    return [{one.source.name for one in discover(job.sources).found} for job in backend.records.values()]


def test_a_file_arrives_once_it_has_been_still(inbox, backend):
    arrivals = Arrivals(str(inbox), settle_s=5, poll_s=30)

    def arrived(now, *changed):
        return [file.name for file in arrivals.look(map(str, changed), now).arrived]

    put(inbox, "a.pdf", ".hidden.pdf", ".sync/b.pdf", "c.pdf.crdownload", "d.pdf.download/d.pdf", "~$e.pdf")
    put(inbox, "notes.txt", data=b"notes")
    put(inbox, "searchable/.pecia-export", "searchable/box/a.pdf")
    put(inbox, "empty.pdf", data=b"")
    assert arrived(0) == []
    put(inbox, "a.pdf", "told/f.pdf", "untold.pdf", data=b"%PDF-longer")
    put(inbox, "corpus/uploads/1/g.pdf", "corpus/pages/empty.parquet")
    assert arrived(4, inbox / "told", inbox / "corpus/uploads/1/g.pdf") == []
    assert (arrived(8), arrived(9)) == ([], ["a.pdf", "f.pdf"])
    assert (arrived(30), arrived(35), arrived(70), arrived(80)) == ([], ["untold.pdf"], [], [])


def test_events_tell_of_a_file_before_the_next_listing(inbox):
    ticks = Arrivals(str(inbox), settle_s=0, poll_s=3600).ticks()
    next(ticks)
    put(inbox, "new/a.pdf")
    assert any(tick.arrived for tick in islice(ticks, 40))


def test_documents_are_named_from_the_folder_and_a_restart_submits_only_what_is_new(inbox, backend):
    names = {"a [1].pdf", "box/a.pdf", "box/b*.pdf", "!x/[c]/d?.pdf", "[y]/e.pdf"}
    put(inbox, *names, os.fsdecode(b"caf\xe9.pdf"))
    with serving(backend) as url:
        watch(url, inbox, lambda: put(inbox, "box/be.pdf"))
        put(inbox, "later.pdf", "box/a.pdf", data=b"%PDF-changed")
        watch(url, inbox)
    assert batches(backend) == [names | {"caf\\xe9.pdf"}, {"box/be.pdf"}, {"later.pdf", "box/a.pdf"}]


def test_files_wait_for_a_service_that_is_away(inbox, backend):
    with serving(backend) as url:
        put(inbox, "a.pdf")
    back = serving(backend, port=httpx.URL(url).port)
    try:
        said = watch(url, inbox, lambda: put(inbox, "b.pdf"), back.__enter__, upload=True)
    finally:
        back.__exit__(None, None, None)
    assert (said.count("Waiting for the service"), batches(backend)) == (1, [{"a.pdf", "b.pdf"}])
    assert all(Path(source).parent.parent.name == "uploads" for source in backend.jobs("corpus")[0].sources)


def test_a_failed_jobs_files_get_one_more_job_and_another_after_a_restart(inbox, backend):
    put(inbox, "a.pdf")
    backend.first_state = "failed"
    with serving(backend) as url:
        watch(url, inbox, lambda: None, lambda: None)
        assert len(backend.records) == 2
        backend.first_state = "done"
        watch(url, inbox)
    assert batches(backend) == [{"a.pdf"}] * 3


def test_a_file_that_is_refused_holds_back_no_other(inbox, backend, tmp_path):
    put(tmp_path, "in/a.pdf", "outside/b.pdf", "in/c.pdf")
    (inbox / "b.pdf").symlink_to(tmp_path / "outside/b.pdf")
    with serving(backend) as url:
        assert f"Passing over {inbox}/b.pdf" in watch(url, inbox)
        with pytest.raises(ForbiddenError, match="--upload"):
            watch(url, tmp_path / "outside")
    assert batches(backend) == [{"a.pdf"}, {"c.pdf"}]
