import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx
import pytest

import pecia
from pipelines.model.source import Inspection, Source
from pipelines.storage.errors import OutageError
from pipelines.store.events import Entry, Listed, Opened
from tests.backends import ScriptedBackend, serving
from tests.questions import BELL_ANSWER, make_archive

KEY = "0123456789abcdef"
NAME = "l'été 100%"


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    top = tmp_path_factory.mktemp("client")
    return ScriptedBackend(make_archive(top / NAME), serve={"roots": ["/archive"]}, limits={"upload_mb": 1})


@pytest.fixture(scope="module")
def client(backend):
    with serving(backend, f"ann {KEY} write *") as url, pecia.Client(url, KEY) as client:
        yield client


@pytest.fixture
def waits(monkeypatch):
    """The seconds for which the client would have slept between tries."""
    waits = []
    monkeypatch.setattr("jobs.client.connection.sleep", waits.append)
    return waits


def test_importing_pecia_loads_nothing_until_it_is_used():
    program = "import sys, pecia; print(*{'httpx', 'pydantic', 'msgspec'} & sys.modules.keys()); pecia.Client; "
    program += "print(*{'ray', 'torch', 'faiss', 'fastapi', 'tantivy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
    assert all(getattr(pecia, name) for name in pecia.__all__)


def test_questions_give_what_the_corpus_gives(client, backend):
    corpus, filters = backend.corpus(NAME), pecia.Filters(fields={"series": "lights"}, types="paragraph")
    assert client.search(NAME, "bell", filters=filters) == corpus.search("bell", filters=filters)
    assert client.search_all(NAME, "bell", top=1) == corpus.search_all("bell", top=1)
    answer = client.ask(NAME, "Why was the fog bell rung by hand?", "log.pdf")
    assert answer.answer == BELL_ANSWER
    assert list(client.stream(NAME, "Why was the fog bell rung by hand?", ["log.pdf"])) == [answer]
    assert client.status(NAME).coverage == corpus.status().coverage
    assert (client.live(), client.ready(), client.service().caller) == (True, True, "ann")
    assert client.parse(b"Fog bell", lanes=["text"], passwords=["a", "b"]).pages[0].markdown == "Fog bell"


@pytest.mark.parametrize(
    "wrong", [{"pages": 3}, {"fields": {"year": 1902}}, {"types": None}, {"folder": Path()}, {"min_confidence": "1"}]
)
def test_a_filter_of_the_wrong_type_is_named(client, backend, wrong):
    for search in (backend.corpus(NAME).search, partial(client.search, NAME)):
        with pytest.raises(pecia.UsageError, match=f"filter {min(wrong)} should be"):
            search("bell", filters=pecia.Filters(**wrong))


@pytest.mark.parametrize("doc", [3, [3], [None], Path("log.pdf"), b"log.pdf"])
def test_a_document_of_the_wrong_type_is_named(client, backend, doc):
    for search in (backend.corpus(NAME).search, partial(client.search, NAME)):
        with pytest.raises(pecia.UsageError, match="doc should be"):
            search("bell", doc)


def test_a_source_outside_the_roots_is_refused_with_what_to_do(client):
    with pytest.raises(pecia.ForbiddenError, match=r"name a source under /archive, or .* --upload"):
        client.submit(NAME, "/elsewhere/a.pdf")


def test_a_job_is_steered_and_followed_to_its_end(client, backend):
    job = client.submit(NAME, pecia.Order(("/archive/a",), priority=3), passwords="sesame")
    assert (job.order.priority, backend.passwords[-1], client.jobs(NAME, limit=1)) == (3, "sesame", [job])
    events = client.events(job)
    assert next(events) == job
    assert (client.pause(job).state, next(events).state, client.resume(job.id).state) == ("paused", "paused", "running")
    with pytest.raises(TimeoutError):
        client.wait(job, timeout_s=0)
    backend.printed[job.id] = "één\ntwee\n"
    assert (client.cancel(job).state, client.logs(job, skip=4)) == ("cancelled", "twee\n")
    assert list(events)[-1] == client.wait(job) == client.job(job)


def test_refusals_are_the_services_own_errors(client, tmp_path):
    (tmp_path / "big.pdf").write_bytes(bytes(1_000_001))
    job = client.submit(NAME, Path("/archive/a"), idempotency_key="é")
    for error, call in [
        (pecia.UsageError, lambda: client.submit(NAME, pecia.Order(("/archive/a",), hours="night"))),
        (pecia.UsageError, lambda: client.submit(NAME, "/archive/\udc80")),
        (pecia.ForbiddenError, lambda: client.submit(NAME, tmp_path)),
        (pecia.ForbiddenError, pecia.Client(client.url, "wrong").corpora),
        (pecia.NotFoundError, lambda: client.job("..")),
        (pecia.ConflictError, lambda: client.retry(job)),
        (pecia.ConflictError, lambda: client.submit(NAME, "/archive/b", idempotency_key="é")),
        (pecia.TooLargeError, lambda: client.upload(NAME, tmp_path / "big.pdf")),
    ]:
        with pytest.raises(pecia.PeciaError) as caught:
            call()
        assert caught.type is error


def test_a_call_is_sent_again_when_told_and_does_nothing_twice(client, backend, waits, monkeypatch, tmp_path):
    errors, submit = [pecia.BusyError("full", 7), OutageError("away")], backend.submit

    def failing_afterwards(*arguments):
        job = submit(*arguments)
        if errors:
            raise errors.pop(0)
        return job

    monkeypatch.setattr(backend, "submit", failing_afterwards)
    before = len(backend.records)
    (tmp_path / "a.pdf").write_bytes(b"whole")
    assert Path(client.upload(NAME, tmp_path / "a.pdf").source).read_bytes() == b"whole"
    assert (waits, len(backend.records)) == ([7, 5], before + 1)
    errors.append(pecia.BusyError("full", 3600))
    with pytest.raises(pecia.BusyError) as caught:
        client.submit(NAME, "/archive/a")
    assert caught.value.retry_after_s == 3600


def test_removing_deletes_an_upload_and_no_other_source(client, backend, tmp_path):
    (tmp_path / "own.pdf").write_bytes(b"same")
    paths = [tmp_path / "own.pdf", Path(client.upload(NAME, tmp_path / "own.pdf", name="a?.pdf", read=False).source)]
    for path in paths:
        source, found = Source(str(path.parent), path.name, path.name, 4, ""), Inspection("ab" * 32, 4, (1,))
        backend.commit(NAME, [Entry(Listed(source)), Entry(Opened(source.key, found))])
    with pytest.raises(pecia.NotFoundError, match="lost"):
        client.remove(NAME, ["a?.pdf", "lost.pdf"])
    assert [one.doc_id for one in client.remove(NAME, ["a?.pdf", "ababab"]).removed] == ["ab" * 32]
    assert [path.exists() for path in paths] == [True, False]


def test_verify_finds_and_repairs(client, backend):
    storage = backend.corpora()[NAME]
    storage.delete(key := f"indexes/{storage.names('indexes')[0]}")
    found = client.verify(NAME)
    assert (found.sound, [one.file for one in found.damage]) == (False, [key])
    assert client.verify(NAME, repair=True).sound
    assert client.verify(NAME).damage == []


@pytest.fixture
def tls(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=pecia -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def test_plain_http_to_a_tls_service_fails_at_once_and_names_https(backend, tls, waits):
    with serving(backend, ssl_certfile=tls[0], ssl_keyfile=tls[1]) as url:
        with pytest.raises(pecia.UsageError, match=f"speaks TLS; try {url}$"):
            pecia.Client(url.replace("https", "http"), KEY, retry_s=2).corpora()
        assert not waits


def test_a_plain_service_that_hangs_up_is_tried_again(client, waits, monkeypatch):
    faults, send = [httpx.RemoteProtocolError("hung up")], httpx.Client.send

    def hanging_up_once(*call, **how):
        if faults:
            raise faults.pop()
        return send(*call, **how)

    monkeypatch.setattr(httpx.Client, "send", hanging_up_once)
    assert client.corpora() and waits == [1]


def test_tls_is_trusted_through_a_named_authority(backend, tls):
    certificate, key = tls
    with serving(backend, ssl_certfile=certificate, ssl_keyfile=key) as url:
        with pecia.Client(url, ca_file=certificate) as client:
            assert client.live()
        with pytest.raises(pecia.UsageError, match="PECIA_CA_FILE"):
            pecia.Client(url).corpora()
    assert not pecia.Client(url, ca_file=certificate).live()
