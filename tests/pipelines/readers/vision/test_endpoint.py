import asyncio
import base64
import json
import socket
import threading
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import repeat

import pytest

from cluster.errors import UsageError
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.endpoint import EndpointEngine
from pipelines.readers.vision.engine import EngineDeadError, EngineError, EngineOutOfMemoryError
from pipelines.readers.vision.engines import open_engine
from pipelines.readers.vision.reader import ATTEMPTS, VisionReader
from tests.pipelines.readers.vision.scripted import ADAPTER, diary_view, lane_settings

KEY = "made-up-key"


def event(text=None, finish=None, logprob=None):
    logprobs = logprob and {"content": [{"token": text, "logprob": logprob}]}
    choice = {"delta": {"content": text}, "logprobs": logprobs, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        self.send_response(self.server.status)
        self.end_headers()
        with suppress(ConnectionError):
            for part in self.server.parts:
                self.wfile.write(part.encode())
        self.server.ended.release()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("LANE_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.parts, server.requests = 200, [event("Hi", "stop")], []
        server.ended = threading.Semaphore(0)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def engine_of(server, adapter=ADAPTER, **changes):
    url = f"http://127.0.0.1:{server.server_port}/v1/"
    return open_engine(load_adapter(adapter), lane_settings(endpoint=url, api_key_variable="LANE_KEY", **changes), {})


def ask(engine, **changes):
    async def gather():
        return [delta async for delta in engine.stream(b"picture", changes)]

    return asyncio.run(gather())


def test_a_request_has_the_page_the_prompt_the_key_and_the_layered_sampling(server):
    ask(engine_of(server, model="house-model", sampling={"top_p": 0.5, "temperature": 0.2}), temperature=0.7)
    ((path, authorization, body),) = server.requests
    image, text = body["messages"][0]["content"]
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "house-model")
    assert (base64.b64decode(image["image_url"]["url"].partition(",")[2]), text["text"]) == (b"picture", "grounding")
    assert (body["max_tokens"], body["top_p"], body["temperature"]) == (12288, 0.5, 0.7)
    assert body["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_processors_arguments_go_by_the_servers_name_for_them(server):
    ask(engine_of(server, "deepseek-ocr-2"))
    body = server.requests[0][2]
    assert body["vllm_xargs"]["ngram_size"] == 30
    assert not {"extra_args", "max_tokens", "chat_template_kwargs"} & set(body)


def test_a_stream_gives_text_logprobs_tokens_and_its_end(server):
    usage = 'data: {"choices": [], "usage": {"completion_tokens": 5}}\r\n\r\n'
    server.parts = [": ping\n\n", event("a\u2028b", logprob=-0.5), event("c"), event(finish="length"), usage]
    server.parts.append("data: [DONE]\n\n")
    deltas = ask(engine_of(server))
    assert "".join(delta.text for delta in deltas) == "a\u2028bc"
    assert (deltas[0].logprobs, sum(delta.tokens for delta in deltas), deltas[-1].finish) == ((-0.5,), 5, "length")


def test_a_loop_makes_the_engine_hang_up(server):
    server.parts = repeat(event("and so on "))
    content = asyncio.run(VisionReader(load_adapter(ADAPTER), engine_of(server)).read(diary_view()))
    assert content.doubts[0] == "the model fell into a loop"
    assert all(server.ended.acquire(timeout=60) for _ in ATTEMPTS)


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (401, f"wrong key {KEY}", EngineDeadError),
        (404, "no such model", EngineDeadError),
        (429, "slow down", EngineOutOfMemoryError),
        (500, "CUDA out of memory", EngineOutOfMemoryError),
        (400, f"{'x' * 290} {KEY}", EngineError),
        (200, event("Half a"), EngineError),
        (200, 'data: {"error": {"message": "the queue is full", "code": 503}}\n\n', EngineOutOfMemoryError),
        (200, 'data: {"error": {"message": "slow down", "code": "429"}}\n\n', EngineOutOfMemoryError),
        (200, 'data: {"error": {"code": "model_not_found", "status": 404}}\n\n', EngineDeadError),
        (200, 'data: {"error": {"message": "the prompt is too long", "code": 400}}\n\n', EngineError),
        (200, 'data: {"error": "something went wrong"}\n\n', EngineError),
        (200, "data: <html>\n\n", EngineError),
        (200, f'data: {{"error": {{"message": "failed for {KEY}"}}}}\n\n', EngineError),
    ],
)
def test_each_failure_has_its_kind_and_never_shows_the_key(server, status, body, error):
    server.status, server.parts = status, [body]
    with pytest.raises(error, match=r"the server at http://127\.0\.0\.1") as caught:
        ask(engine_of(server))
    assert caught.type is error
    assert KEY[:7] not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_cannot_be_reached_is_dead(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        settings = lane_settings(endpoint=f"http://me:secret@127.0.0.1:{silent.getsockname()[1]}/v1")
        engine = EndpointEngine(load_adapter(ADAPTER), settings, reconnect_waits_s=(0, 0))
        with pytest.raises(EngineDeadError, match=r"http://127.* cannot be reached"):
            ask(engine)
    with pytest.raises(EngineDeadError):
        asyncio.run(engine.check_health())


@pytest.mark.parametrize("key", ["", "two\nlines"])
def test_a_missing_or_malformed_key_is_refused_by_its_variables_name(server, monkeypatch, key):
    monkeypatch.setenv("LANE_KEY", key)
    with pytest.raises(UsageError, match="LANE_KEY"):
        engine_of(server)
