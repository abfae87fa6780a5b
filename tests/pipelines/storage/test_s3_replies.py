"""Replies that Amazon's S3 gives and SeaweedFS does not, from a scripted server."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from pipelines.sources.discover import discover
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.local_files import identify
from pipelines.sources.places import Places
from pipelines.sources.roots import Roots
from pipelines.storage.errors import StoreError
from pipelines.storage.s3 import Bucket

KEYS = ["scans/a.pdf", "scans/box//b.pdf", "scans/box/c\td.pdf", "scans/z.pdf"]


@pytest.fixture
def errors(monkeypatch):
    """The status and code of the next replies. After them the server accepts."""
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

        def do_GET(self):
            prefix = parse_qs(urlsplit(self.path).query)["prefix"][0]
            facts = "<LastModified>2020-01-01T00:00:00.000Z</LastModified><ETag>e</ETag><Size>5</Size>"
            entries = "".join(f"<Contents><Key>{key}</Key>{facts}</Contents>" for key in KEYS if key.startswith(prefix))
            body = f"<ListBucketResult><IsTruncated>false</IsTruncated>{entries}</ListBucketResult>".encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, code = script.pop(0) if script else (200, None)
            body = f"<Error><Code>{code}</Code></Error>".encode() if code else b""
            self.send_response(status)
            self.send_header("ETag", '"new"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        yield script
        server.shutdown()


@pytest.mark.parametrize("etag", [None, "old"])
@pytest.mark.parametrize("error", [(409, "ConditionalRequestConflict"), (400, "RequestTimeout")])
def test_what_s3_says_to_try_again_is_tried_again(errors, error, etag):
    errors += [error] * 2
    assert Bucket("tests", patience_s=3).swap("key", b"data", etag) == "new"
    assert not errors


def test_a_wrong_clock_is_not_blamed_on_the_key(errors):
    errors.append((403, "RequestTimeTooSkewed"))
    with pytest.raises(StoreError, match="clock is too far"):
        Bucket("tests", patience_s=3).put("key", b"data")


@pytest.mark.parametrize("roots", [None, Roots(["s3://tests/scans"])])
def test_a_key_that_is_no_address_fails_alone_and_by_name(errors, roots, tmp_path, monkeypatch):
    monkeypatch.setenv("PECIA_CACHE", str(tmp_path))
    found = {
        one.source.key.removeprefix("s3://tests/"): one for one in discover(["s3://tests/scans"], roots=roots).found
    }
    assert sorted(found) == KEYS
    for key in KEYS[1:3]:
        assert not Places().is_gone(found[key].source)
        with pytest.raises(SourceUnavailableError, match="copy it to a key without them"):
            identify(found[key].files, False)
