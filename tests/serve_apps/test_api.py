import json

import httpx
import pytest

from pipelines.answers.events import read_events
from tests.backends import ScriptedBackend, serving
from tests.questions import BELL, ScriptedWriter, make_archive

WHY = "Why was the fog bell rung by hand?"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = make_archive(tmp_path_factory.mktemp("a") / "archive")
    with (
        serving(ScriptedBackend(folder, writer=ScriptedWriter("Frozen clockwork."))) as url,
        httpx.Client(base_url=f"{url}/v1/corpora/archive/", timeout=60) as client,
    ):
        yield client


def test_replies_have_the_documented_fields(client):
    found = client.post("search", json={"question": WHY, "doc": None, "top": 2}).json()
    assert set(found) == {"hits", "coverage"}
    fields = {
        "document",
        "doc_id",
        "page",
        "text",
        "boxes",
        "score",
        "low_confidence",
        "identifier",
        "title",
        "mentions",
    }
    assert [set(hit) for hit in found["hits"]] == [fields] * 2
    answer = client.post("ask", json={"question": WHY, "doc": "log.pdf"}).json()
    assert (answer["answer"], answer["kind"], answer["citations"][0]["quote"]) == ("Frozen clockwork.", "written", BELL)
    assert client.get("status").json()["coverage"] == found["coverage"]


def test_every_match_is_paged_and_filtered(client):
    body = {"question": "bell", "all": True, "top": 1, "fields": {"series": "lights"}, "pages": "1-2"}
    first = client.post("search", json=body).json()
    second = client.post("search", json=body | {"after": first["next"]}).json()
    assert (first["total"], "next" in second) == (2, False)
    assert {page["hits"][0]["document"] for page in (first, second)} == {"lights/log.pdf", "lights/repairs.pdf"}


@pytest.mark.parametrize("flag", ["stream", "follow"])
def test_a_stream_has_drafts_and_then_the_answer(client, flag):
    response = client.post("ask", json={"question": WHY, flag: True})
    assert response.headers["Content-Type"].startswith("text/event-stream")
    *drafts, (name, answer) = ((name, json.loads(data)) for name, data in read_events([response.content]))
    assert {name for name, _ in drafts} == {"draft"}
    assert (name, answer["answer"]) == ("answer", "".join(draft["text"] for _, draft in drafts))


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("search", {}, 400, "missing required field `question`"),
        ("search", {"question": "bell", "tpo": 3}, 400, "tpo"),
        ("search", {"question": "bell", "after": "1"}, 400, "goes with"),
        ("search", {"question": "bell", "pages": "x"}, 400, "not a range"),
        ("search", {"question": "\udc80"}, 400, "surrogate"),
        ("search", [], 400, "should be JSON like"),
        ("ask", {"question": "bell", "doc": "lost.pdf", "follow": True}, 404, "lost.pdf"),
        ("../other/ask", {"question": "bell"}, 404, "other"),
    ],
)
def test_a_wrong_call_names_its_cause(client, route, body, status, message):
    response = client.post(route, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert message in response.json()["error"]


def test_other_host_names_are_refused(client):
    assert client.get("status", headers={"Host": "archive.example"}).status_code == 400
