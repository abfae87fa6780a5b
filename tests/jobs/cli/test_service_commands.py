"""The commands that call a service, against one with scripted jobs."""

import io
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from rich.console import Console

from cluster.errors import NotFoundError, UsageError
from jobs.cli.commands import options
from jobs.cli.main import app
from jobs.client.discovery import serving as service_of
from pipelines.job_records.orders import Order
from pipelines.storage.storage import Storage
from pipelines.store.writer import Writer
from tests.backends import ScriptedBackend, serving
from tests.questions import make_archive

KEY = "0123456789abcdef"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_archive(tmp_path_factory.mktemp("archive"))


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "lights")


@pytest.fixture
def service(folder, tmp_path, monkeypatch):
    backend = ScriptedBackend(folder, serve={"roots": [str(tmp_path / "in")]})
    with serving(backend, f"ann {KEY} write *") as url:
        Storage(folder).write("cache/service.json", json.dumps({"url": url}).encode())
        monkeypatch.setenv("PECIA_URL", url)
        monkeypatch.setenv("PECIA_KEY", KEY)
        backend.url = url
        yield backend


@pytest.fixture
def pecia(monkeypatch):
    """Runs a command in this process, and returns what it printed."""
    streams, real = SimpleNamespace(), options.terminal
    for name, module in [*sys.modules.items()]:
        if name.startswith("jobs.cli.commands.") and getattr(module, "terminal", None) is real:
            monkeypatch.setattr(module, "terminal", lambda: streams)

    def run(*arguments, status=0):
        streams.out, streams.err = (Console(file=io.StringIO(), markup=False, soft_wrap=True) for _ in range(2))
        assert (app([*map(str, arguments)], standalone_mode=False) or 0) == status
        return streams.out.file.getvalue()

    return run


def test_submit_sends_whole_paths_and_only_the_options_given(pecia, service, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = service.records[pecia("submit", "in/*.pdf", "--lanes", "Text, ocr", "--priority", -5).strip()]
    assert job.order == Order((f"{tmp_path}/in/*.pdf",), lanes=("text", "ocr"), priority=-5)
    for state, status in {"done": 0, "done_with_failures": 3, "cancelled": 1}.items():
        service.first_state = state
        assert (
            json.loads(pecia("submit", "in", "--corpus", folder, "--wait", "--json", status=status))["state"] == state
        )
    with pytest.raises(NotFoundError, match="its corpora are: lights"):
        pecia("submit", "in", "--corpus", "lihgts")


def test_submit_uploads_the_documents_of_a_folder(pecia, service, tmp_path):
    (tmp_path / "box").mkdir()
    for name, data in {"a.pdf": b"%PDF-a", "b.pdf": b"%PDF-b", "empty.pdf": b"", "notes.txt": b"notes"}.items():
        (tmp_path / "box" / name).write_bytes(data)
    job = service.records[pecia("submit", tmp_path / "box", "--upload").strip()]
    assert (job.name, [Path(source).read_bytes() for source in job.sources]) == ("box", [b"%PDF-a", b"%PDF-b"])


def test_jobs_are_found_by_name_or_id_and_shown_as_text(pecia, service, tmp_path):
    first, second = (pecia("submit", tmp_path / "in", "--name", name).strip() for name in ("deeds", "[b]\x1b[2J"))
    assert [line.split()[2] for line in pecia("jobs", "list").splitlines()] == ["name", "[b]\\x1b[2J", "deeds"]
    assert pecia("jobs", "pause", "deeds") == f"Job {first} is paused.\n"
    assert json.loads(pecia("jobs", "resume", first, "--json"))["state"] == "running"
    assert "\x1b" not in pecia("jobs", "show", second)
    with pytest.raises(UsageError, match="fits 2 jobs"):
        pecia("jobs", "cancel", first[:2])
    pecia("jobs", "cancel", "deeds")
    service.printed[first] = "one\n\x1btwo\n"
    assert pecia("jobs", "logs", "deeds", "--follow") == "one\n\\x1btwo\n"
    assert "running" in pecia("jobs", "retry", "deeds", "--password", "sesame")
    assert service.passwords == ["sesame"]


def test_questions_go_to_a_service_that_is_named(pecia, service, monkeypatch):
    assert json.loads(pecia("status", "--corpus", "lights", "--json"))["documents"] == 3
    monkeypatch.delenv("PECIA_URL")
    assert json.loads(pecia("search", "bell", "--all", "--json", "--url", service.url))["total"] == 3
    with pytest.raises(NotFoundError, match="lost"):
        pecia("ask", "bell", "--doc", "lost.pdf", "--url", service.url)
    with pytest.raises(UsageError, match="--corpus"):
        pecia("status")


def test_verify_goes_to_a_service_that_is_named(pecia, service, folder, monkeypatch):
    monkeypatch.delenv("PECIA_URL")
    (index := next((folder / "indexes").glob("*.faiss"))).unlink()
    assert index.name in pecia("verify", "--url", service.url, status=3)
    assert pecia("verify", "--url", service.url, "--corpus", "lights", "--repair").endswith("The corpus is sound.\n")
    assert json.loads(pecia("verify", "--corpus", folder, "--json")) == {"sound": True, "damage": []}


def test_the_key_goes_to_no_address_that_only_a_corpus_names(service, folder, monkeypatch):
    assert service_of(Storage(folder)).name == "lights"
    monkeypatch.delenv("PECIA_URL")
    sent, send = [], httpx.Client.send
    monkeypatch.setattr(httpx.Client, "send", lambda *call, **how: sent.append(call[1].headers) or send(*call, **how))
    assert service_of(Storage(folder)) is None
    assert ["authorization" in headers for headers in sent] == [False]


def test_remove_goes_through_the_service_but_not_for_a_copy_of_its_corpus(pecia, service, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy" / "lights")
    pecia("remove", "log.pdf", "--corpus", copy)
    assert service.corpus("lights").status().documents == 3
    assert pecia("remove", "log.pdf", "--corpus", folder).startswith("Removed lights/log.pdf")
    assert b'"action": "remove"' in next((folder / "audit").iterdir()).read_bytes()
    reply = httpx.delete(
        f"{service.url}/v1/corpora/lights/documents/school/minutes.pdf", headers={"Authorization": f"Bearer {KEY}"}
    )
    assert reply.json()["removed"][0]["document"] == "school/minutes.pdf"
    assert service.corpus("lights").status().documents == 1


def test_remove_by_itself_checks_every_name_and_leaves_no_file(pecia, folder):
    with pytest.raises(UsageError, match="lost"):
        pecia("remove", "log.pdf", "lost.pdf", "--corpus", folder)
    (removed,) = json.loads(pecia("remove", "log.pdf", "--corpus", folder, "--json"))["removed"]
    assert not list(folder.rglob(f"{removed['doc_id']}.*"))
    assert not any(b"clockwork" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    with Writer(Storage(folder)) as writer:
        assert len(writer.catalogue.whole.doc_ids) == 2
