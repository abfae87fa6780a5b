"""`pecia extract`, as a user runs it."""

import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from pipelines.extraction.extraction import BATCH_DOCUMENTS
from pipelines.storage.extraction_cache import FILE
from tests.corpora import open_writer
from tests.questions import add_read
from tests.running import PECIA, Background, pecia, write_settings

DOCUMENTS = 3 * BATCH_DOCUMENTS


class Endpoint(BaseHTTPRequestHandler):
    """Points at the first line. It keeps the last batch's requests waiting until it is released."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = int(body["messages"][-1]["content"].partition("Entry ")[2].split()[0])
        if number >= DOCUMENTS - BATCH_DOCUMENTS:
            self.server.released.wait(120)
        self.server.asked.append((number, body["response_format"]["type"]))
        choice = {"delta": {"content": json.dumps({"value": str(number), "line": 1})}, "finish_reason": "stop"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.asked, server.released = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def corpus(tmp_path):
    with open_writer(tmp_path / "corpus") as writer:
        for number in range(DOCUMENTS):
            add_read(writer, f"{number}.pdf", [f"Entry {number} of the ledger."])
    (tmp_path / "fields.csv").write_text("name,type\nentry,integer")
    return tmp_path / "corpus"


@pytest.mark.ray
def test_an_interrupted_extraction_goes_on_where_it_stopped(tmp_path, corpus, endpoint):
    settings = write_settings(tmp_path, answers={"endpoint": f"http://127.0.0.1:{endpoint.server_port}/v1"})
    out, cache = tmp_path / "out.parquet", corpus / "cache" / FILE
    command = ["extract", tmp_path / "fields.csv", "--corpus", corpus, "--to", out, "--config", settings]

    with Background(tmp_path, PECIA, *command) as job:
        job.until(lambda: cache.exists() and all(text in cache.read_bytes() for text in (b"Entry 0 ", b"Entry 39 ")))
        job.signal_group(signal.SIGINT)
        assert job.finish() == 1 and "Run the same command again" in job.err
        assert not out.exists() and not job.survivors()
    endpoint.released.set()
    done = pecia(*command)

    assert done.returncode == 0 and f"entry: found in {DOCUMENTS}" in done.stdout
    assert list(pd.read_parquet(out).entry) == list(range(DOCUMENTS))
    assert endpoint.asked.count((0, "json_schema")) == endpoint.asked.count((39, "json_schema")) == 1
    assert "Extracting" not in pecia(*command).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fields.csv", "--to", "out.txt"], "ends in .parquet, .csv or .xlsx"),
        (["fields.csv", "--to", "fields.csv"], "is no earlier extraction"),
        (["fields.csv", "--to", "corpus/out.csv"], "inside the corpus"),
        (["missing.csv", "--to", "out.csv"], "add --type table"),
        (["fields.csv", "--type", "table", "--to", "out.csv"], "not the file"),
        (["the", "--type", "table", "--to", "out.csv"], "needs words"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, corpus, arguments, cause):
    done = pecia("extract", *arguments, "--corpus", corpus, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr
