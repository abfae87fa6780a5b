"""Uploads and /v1/parse, as plain HTTP."""

import socket
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest

from cluster.errors import BusyError
from tests.backends import ScriptedBackend, serving, until

UPLOADS = "/v1/corpora/c/uploads"


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    limits = {"upload_mb": 3, "parse_mb": 0.001}
    return ScriptedBackend(tmp_path_factory.mktemp("files") / "c", limits=limits, serve={"parses_at_once": 1})


@pytest.fixture(scope="module")
def http(backend):
    with serving(backend) as url, httpx.Client(base_url=url) as client:
        yield client


def stored(backend):
    return set(Path(backend.corpora()["c"].location).glob("uploads/**/*"))


def begun(http, request, length, *headers):
    """A connection on which a request's head has been sent, and none of its body."""
    connection = socket.create_connection((http.base_url.host, http.base_url.port), timeout=30)
    head = [f"{request} HTTP/1.1", "Host: localhost", f"Content-Length: {length}", *headers, "", ""]
    connection.sendall("\r\n".join(head).encode())
    return connection


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ('灯台 <b>"1902" 100% [a]?#.pdf',) * 2,
        ("../../corpus.json", "_._.._corpus.json"),
        ("a\\b\r\0.pdf", "a_b__.pdf"),
        ("é" * 300 + ".pdf", "é" * 118 + ".pdf"),
    ],
)
def test_an_upload_keeps_its_bytes_and_its_name_and_is_read(http, backend, name, kept):
    data = bytes(range(256)) * 9000
    reply = http.put(f"{UPLOADS}/{quote(name, safe='')}", content=data).json()
    source = Path(reply["source"])
    assert (source in stored(backend), source.name, source.read_bytes() == data) == (True, kept, True)
    assert reply["job"]["sources"] == [reply["source"]]


def test_a_repeated_upload_is_stored_and_read_once(http):
    def put(name, data):
        return http.put(f"{UPLOADS}/{name}", content=data, headers={"Idempotency-Key": "once"})

    assert put("a.pdf", b"one").json() == put("a.pdf", b"one").json()
    others = [put("a.pdf", b"two"), put("a.pdf", b"on"), put("a.pdf", b"ones"), put("b.pdf", b"one")]
    assert {reply.status_code for reply in others} == {409}


def test_a_refused_or_broken_upload_leaves_nothing(http, backend, monkeypatch):
    def full(*_):
        raise BusyError("too many jobs")

    before = stored(backend)
    with begun(http, f"PUT {UPLOADS}/a.pdf", 10**12) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert http.put(f"{UPLOADS}/a.pdf", content=iter([bytes(10**6)] * 4)).status_code == 413
    assert http.put(f"{UPLOADS}/a.pdf").status_code == 400
    with begun(http, f"PUT {UPLOADS}/a.pdf", 2_500_000) as connection:
        connection.sendall(bytes(2_000_000))
        until(lambda: any(path.is_file() and path.stat().st_size for path in stored(backend) - before))
    monkeypatch.setattr(backend, "submit", full)
    assert http.put(f"{UPLOADS}/a.pdf", content=b"one").status_code == 429
    until(lambda: stored(backend) == before, 3)


def test_parse_takes_a_body_or_a_form(http, backend):
    raw = http.post("/v1/parse", content=b"Fog bell\nLamp oil", headers={"Pecia-Password": "clé".encode()})
    form = http.post("/v1/parse?lanes=text,OCR", files={"file": b"Fog bell\nLamp oil"}, data={"password": " ключ"})
    assert raw.json() == form.json()
    assert [(page["page"], page["text"], page["lane"]) for page in raw.json()["pages"]] == [
        (1, "Fog bell", "text"),
        (2, "Lamp oil", "text"),
    ]
    assert (backend.passwords[-2:], backend.parsed[-1].lanes) == (["clé", " ключ"], ("text", "ocr"))


@pytest.mark.parametrize(
    ("sent", "status", "message"),
    [
        ({"content": b"a" * 1001}, 413, "parse_mb"),
        ({"files": {"file": b"a" * 1001}}, 413, "parse_mb"),
        ({"content": b"\xff"}, 400, "not a PDF"),
        ({}, 400, "empty"),
        ({"content": b"a", "params": {"password": "p"}}, 400, "Pecia-Password"),
        ({"content": b"a", "params": {"lanes": "vision"}}, 400, "not a lane"),
        ({"files": {"a": b"a", "b": b"b"}}, 400, "Too many files"),
        ({"files": {"file": (None, b"a")}}, 400, "no file"),
        ({"content": b"a", "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, 400, "multipart"),
    ],
)
def test_a_wrong_parse_names_its_cause(http, sent, status, message):
    reply = http.post("/v1/parse", **sent)
    assert reply.status_code == status
    assert message in reply.json()["error"]


def test_a_caller_who_stops_sending_loses_their_place(http, monkeypatch):
    monkeypatch.setattr("serve_apps.api.middleware.body_limits.STALL_S", 0.01)
    with begun(http, "POST /v1/parse", 10) as connection:
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_parses_past_the_limit_are_refused(http):
    with begun(http, "POST /v1/parse", 10, "Expect: 100-continue") as connection:
        assert connection.recv(12) == b"HTTP/1.1 100"  # So it has the turn.
        assert http.post("/v1/parse", content=b"a").status_code == 429
    until(lambda: http.post("/v1/parse", content=b"a").status_code == 200)
