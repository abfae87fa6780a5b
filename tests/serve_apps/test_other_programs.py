"""OpenAI's protocol and MCP, through their official clients."""

import asyncio
import base64
import hashlib
import io
import json
import os
import sys

import httpx2
import openai
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from PIL import Image

from pipelines.model.source import Inspection
from pipelines.sources.discover import discover
from pipelines.store.events import Entry, Listed, Opened
from tests.backends import ScriptedBackend, serving, until
from tests.corpora import open_writer
from tests.questions import BELL, make_archive
from tests.scans import note, saved
from tests.serve_apps.test_access import audit_of

ANN, CAT = "ann-0123456789abcdef", "cat-0123456789abcdef"
KEYS = f"ann {ANN} read lights; cat {CAT} read school"
WHY = "Why was the fog bell rung by hand?"


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    top = tmp_path_factory.mktemp("programs")
    return ScriptedBackend(make_archive(top / "lights"), top / "school")


@pytest.fixture(scope="module")
def url(backend):
    with serving(backend, KEYS) as url:
        yield url


def chat(url, key=ANN):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)


def user(text):
    return {"role": "user", "content": text}


def over_http(url, key=ANN):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"})
    return streamable_http_client(f"{url}/mcp", http_client=http)


def call(server, *calls):
    async def run():
        async with Client(server) as client:
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(run())


def test_a_keys_corpora_are_its_models(url):
    assert [model.id for model in chat(url).models.list()] == ["lights"]
    assert chat(url).models.retrieve("lights").id == "lights"


def test_a_completion_has_the_answer_its_citations_and_its_coverage(url, backend):
    system = {"role": "system", "content": "You are a pirate."}
    reply = chat(url).chat.completions.create(model="lights", messages=[system, user(WHY)], temperature=0.7)
    text = reply.choices[0].message.content
    assert BELL in text and "lights/log.pdf, page 1" in text and "Searched 7 of 7 pages" in text
    assert (reply.citations[0]["quote"], reply.coverage["complete"]) == (BELL, True)
    until(
        lambda: any(
            line["request"].endswith("/chat/completions") and line["by"] == "ann"
            for line in audit_of(backend, "lights")
        )
    )


def test_a_stream_adds_up_to_the_same_and_takes_earlier_turns(url):
    turns = [user("What did the supply boat bring?"), {"role": "assistant", "content": "Lamp oil."}]
    messages = [*turns, user([{"type": "text", "text": "When did it come?"}])]
    whole = chat(url).chat.completions.create(model="lights", messages=messages)
    chunks = list(chat(url).chat.completions.create(model="lights", messages=messages, stream=True))
    assert "4 March" in whole.choices[0].message.content
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole.choices[0].message.content
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].citations) == ("stop", whole.citations)


@pytest.mark.parametrize(
    ("key", "messages", "error", "words"),
    [
        ("wrong", [user(WHY)], openai.AuthenticationError, "does not know this key"),
        (CAT, [user(WHY)], openai.NotFoundError, "no corpus named"),
        (ANN, [], openai.BadRequestError, "must end with a question"),
        (ANN, [user("x" * 5000)], openai.BadRequestError, "limit is 4,000"),
    ],
)
def test_refusals_reach_the_client_as_its_own_errors(url, key, messages, error, words):
    with pytest.raises(error) as caught:
        chat(url, key).chat.completions.create(model="lights", messages=messages)
    assert words in caught.value.body["message"]


def test_the_rate_limit_holds_for_both(tmp_path):
    with serving(ScriptedBackend(tmp_path / "lights", serve={"requests_per_minute": 1}), KEYS) as url:
        chat(url).models.list()
        with pytest.raises(openai.RateLimitError):
            chat(url).models.list()
        assert httpx2.post(f"{url}/mcp", json={}, headers={"Authorization": f"Bearer {ANN}"}).status_code == 429


CALLS = (
    ("search", {"query": "bell", "every_match": True}),
    ("ask", {"question": WHY}),
    ("page_text", {"doc": "log.pdf", "page": 2}),
    ("status", {}),
    ("page_text", {"doc": "nothing.pdf", "page": 1}),
)


def check(found, answer, page, status, absent):
    assert found.structured_content["mentions"] == 3
    assert answer.structured_content["citations"][0]["quote"] == BELL
    assert "1,250 gallons" in page.structured_content["markdown"]
    assert status.structured_content["documents"] == 3
    assert absent.is_error and "no document with the name" in absent.content[0].text


def test_mcp_over_http_offers_the_tools_and_is_audited(url, backend):
    check(*call(over_http(url), *CALLS))
    until(
        lambda: (
            {line["action"] for line in audit_of(backend, "lights") if line["request"] == "POST /mcp"}
            >= {"search", "ask", "text"}
        )
    )


def test_mcp_needs_a_key_and_keeps_to_its_corpora(url):
    assert httpx2.post(f"{url}/mcp", json={}).status_code == 401
    names, refused = call(over_http(url, CAT), ("corpora", {}), ("search", {"query": "bell", "corpus": "lights"}))
    assert names.structured_content == {"result": ["school"]}
    assert refused.is_error and "bell" not in json.dumps(refused.model_dump(mode="json"))


def on_stdio(*arguments, **environment):
    return StdioServerParameters(
        command=sys.executable,
        args=["-c", "from jobs.cli.main import main; main()", "mcp", *map(str, arguments)],
        env=os.environ | environment,
    )


def test_mcp_on_standard_input_serves_a_folder_or_a_service(url, backend):
    check(*call(on_stdio("--corpus", backend.corpora()["lights"].location), *CALLS))
    check(*call(on_stdio("--url", url, "--corpus", "lights", PECIA_KEY=ANN), *CALLS))


def test_a_pages_image_comes_either_way(tmp_path):
    folder = digitised_note(tmp_path)
    wanted = ("page_image", {"doc": "note.png", "page": 1, "side": 200})
    with serving(ScriptedBackend(folder), KEYS) as url:
        for server in (over_http(url), on_stdio("--corpus", folder)):
            (result,) = call(server, wanted)
            assert Image.open(io.BytesIO(base64.b64decode(result.content[0].data))).size == (200, 100)


def digitised_note(top):
    (top / "in").mkdir()
    data = saved(note(), top / "in" / "note.png").read_bytes()
    (found,) = discover([str(top / "in")]).found
    with open_writer(top / "lights") as writer:
        inspection = Inspection(hashlib.sha256(data).hexdigest(), len(data), (1,))
        writer.commit([Entry(Listed(found.source)), Entry(Opened(found.source.key, inspection))])
    return top / "lights"
