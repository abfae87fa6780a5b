import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cluster.settings import load_settings
from pipelines.answers.endpoint_writer import EndpointWriter
from pipelines.answers.writer import WriterError
from pipelines.corpus import Corpus
from tests.corpora import open_writer
from tests.questions import BELL, add_read

MESSAGES = [{"role": "user", "content": "Why?"}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, reply = self.server.reply
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("WRITER_KEY", "sk-hush")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        answers = {"endpoint": f"http://127.0.0.1:{server.server_port}/v1/", "api_key_variable": "WRITER_KEY"}
        server.requests = []
        server.settings = load_settings(
            overrides={"answers": answers | {"model": "mine"}, "search": {"reranker": None}}
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def events(*pieces):
    lines = (json.dumps({"choices": [{"delta": {"content": piece}}]}, ensure_ascii=False) for piece in pieces)
    return "".join(f": ping\r\ndata: {line}\r\n\r\n" for line in lines)


def test_the_settings_endpoint_writes_the_answer(server, tmp_path):
    server.reply = 200, events("The clockwork\u2028", "had frozen.") + "data: [DONE]"
    with open_writer(tmp_path) as writer:
        add_read(writer, "log.pdf", [BELL])
    answer = Corpus(tmp_path, server.settings).ask("Why was the fog bell rung?")
    assert (answer.answer, answer.kind) == ("The clockwork\u2028had frozen.", "written")
    ((path, key, body),) = server.requests
    assert (path, key, body["model"], body["temperature"]) == ("/v1/chat/completions", "Bearer sk-hush", "mine", 0)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, "no such key: sk-hush"), r"answered 401: no such key: \[key\]"),
        ((200, events("Because")), "broke off"),
        ((200, 'data: {"error": "overloaded"}\n'), "overloaded"),
        ((200, "data: <html>\n"), "gave no reply"),
    ],
)
def test_a_bad_reply_is_an_error_that_keeps_the_key_secret(server, reply, message):
    server.reply = reply
    with pytest.raises(WriterError, match=message):
        list(EndpointWriter(server.settings.answers).stream(MESSAGES))


def test_a_missing_key_is_named(server, monkeypatch):
    monkeypatch.delenv("WRITER_KEY")
    with pytest.raises(WriterError, match="WRITER_KEY, which is not set"):
        list(EndpointWriter(server.settings.answers).stream(MESSAGES))
