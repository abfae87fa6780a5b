import csv
import io
import json

import httpx
import pyarrow.parquet as pq
import pytest

from tests.backends import ScriptedBackend, serving
from tests.corpora import open_writer
from tests.questions import add_read

OPEN, TRUSTED = "a" * 16, "b" * 16
SHIP = {"wanted": [{"name": "ship"}]}


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("extract") / "ships"
    with open_writer(corpus) as writer:
        add_read(writer, "open.pdf", ["Ship: Ada"])
        add_read(writer, "closed.pdf", ["Ship: Secret"], fields={"restricted": "yes"})
    keys = f"ann {OPEN} read ships; bob {TRUSTED} read+restricted ships"
    with serving(ScriptedBackend(corpus), keys) as url, httpx.Client(base_url=url) as client:
        yield lambda body, key=OPEN: client.post(
            "/v1/corpora/ships/extract", json=body, headers={"Authorization": f"Bearer {key}"}
        )


def ships(reply):
    return [row["ship"] for row in csv.DictReader(reply.text.splitlines())]


def test_what_one_key_has_found_in_a_restricted_document_reaches_no_other(post):
    assert ships(post(SHIP, TRUSTED)) == ["Secret", "Ada"]
    assert ships(post(SHIP)) == ["Ada"]


def test_progress_is_streamed_and_the_file_is_an_attachment(post):
    order = {"wanted": [{"name": "vessel", "description": "Ship"}], "format": "parquet"}
    events = post(order | {"stream": True}).text.splitlines()
    reply = post(order)

    assert [json.loads(line[6:])["done"] for line in events if line.startswith("data: ")] == [0, 1]
    assert 'filename="ships-fields.parquet"' in reply.headers["content-disposition"]
    assert pq.read_table(io.BytesIO(reply.content))["vessel"].to_pylist() == ["Ada"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "from 1 to 100 fields"),
        ({"wanted": [{"name": "a", "type": "table"}]}, "the types are"),
        (SHIP | {"tables": "dues"}, "not both"),
        (SHIP | {"doc": "closed.pdf", "stream": True}, "no document with the name"),
    ],
)
def test_a_bad_order_is_refused(post, body, cause):
    reply = post(body)
    assert reply.status_code in (400, 404) and cause in reply.json()["error"]
