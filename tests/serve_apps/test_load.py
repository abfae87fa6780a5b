import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx
import pytest

from pipelines.storage.errors import OutageError
from tests.backends import ScriptedBackend, serving, until
from tests.corpora import add_document, open_writer
from tests.questions import record_job

SEARCH, ASK = "/v1/corpora/c/search", "/v1/corpora/c/ask"
BELL = {"question": "bell"}


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(backend, keys=""):
            url, limits = stack.enter_context(serving(backend, keys)), httpx.Limits(max_connections=None)
            return stack.enter_context(httpx.Client(base_url=url, limits=limits, timeout=60, verify=False))

        yield connect


def test_questions_past_the_queue_are_refused_while_the_rest_wait(tmp_path, connect, monkeypatch):
    backend = ScriptedBackend(tmp_path / "c", serve={"questions_at_once": 2})
    corpus, gate, running = backend.corpus("c"), threading.Event(), []
    search = corpus.search
    monkeypatch.setattr(corpus, "search", lambda **asked: running.append(1) or (gate.wait(60) and search(**asked)))
    http = connect(backend)
    with ThreadPoolExecutor(128) as clients:
        calls = [clients.submit(http.post, SEARCH, json=BELL) for _ in range(128)]
        try:
            until(lambda: sum(call.done() for call in calls) >= 128 - 18)
            assert len(running) == 2
            assert [http.get(path).status_code for path in ("/v1/health/ready", "/v1/corpora/c/status")] == [200, 200]
        finally:
            gate.set()
    replies = [(call.result().status_code, call.result().headers.get("Retry-After")) for call in calls]
    assert (replies.count((200, None)), replies.count((429, "1"))) == (18, 110)


def test_followed_questions_hold_no_turn_and_are_bounded(tmp_path, connect, monkeypatch):
    monkeypatch.setattr("serve_apps.api.access.MOST_FOLLOWED", 2)
    monkeypatch.setattr("pipelines.answers.following.HEARTBEAT_S", 0.01)
    with open_writer(tmp_path / "c") as writer:
        add_document(writer, "unread.pdf", 1)
    record_job(tmp_path / "c")
    http = connect(ScriptedBackend(tmp_path / "c", serve={"questions_at_once": 1, "questions_queued": 1}))
    follow = partial(http.stream, "POST", ASK, json=BELL | {"follow": True})

    def status_of_another():
        with follow() as reply:
            return reply.status_code

    with follow() as first, follow() as second:
        assert (first.status_code, second.status_code, status_of_another()) == (200, 200, 429)
        assert http.post(SEARCH, json=BELL).status_code == 200
    until(lambda: status_of_another() == 200)


def test_each_key_has_a_rate_of_its_own(tmp_path, connect):
    backend = ScriptedBackend(tmp_path / "c", serve={"requests_per_minute": 2})
    http = connect(backend, f"ann {'a' * 16} read *; bob {'b' * 16} read *")
    replies = [http.get("/v1/corpora", headers={"Authorization": f"Bearer {who * 16}"}) for who in "aaab"]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200]
    assert 1 <= int(replies[2].headers["Retry-After"]) <= 30


def test_json_is_limited_whether_or_not_its_length_is_declared(tmp_path, connect):
    http, body = connect(ScriptedBackend(tmp_path / "c")), b" " * 4_000_001
    for path in (SEARCH, "/v1/corpora/c/jobs"):
        for content in (body, iter([body])):
            reply = http.post(path, content=content, headers={"Content-Type": "application/json"})
            assert (reply.status_code, "4 MB" in reply.json()["error"]) == (413, True)


def test_a_service_that_cannot_answer_yet_is_still_live(tmp_path, connect, monkeypatch):
    def away():
        raise OutageError("the store does not answer")

    backend = ScriptedBackend(tmp_path / "c")
    backend.is_ready = False
    monkeypatch.setattr(backend.corpus("c"), "status", away)
    replies = list(map(connect(backend).get, ("/v1/health/live", "/v1/health/ready", "/v1/corpora/c/status")))
    assert [(one.status_code, "Retry-After" in one.headers) for one in replies] == [(200, False), *[(503, True)] * 2]
