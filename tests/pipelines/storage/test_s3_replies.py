"""Replies that Amazon's S3 gives and SeaweedFS does not, from a scripted server."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pipelines.storage.errors import StoreError
from pipelines.storage.s3 import Bucket


@pytest.fixture
def errors(monkeypatch):
    """The status and code of the next replies. After them the server accepts."""
    script = []

    class Handler(BaseHTTPRequestHandler):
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
