from contextlib import contextmanager
from xml.etree.ElementTree import fromstring

import pandas as pd
import pymupdf
import pytest
from fastapi.testclient import TestClient

from cluster.errors import BusyError
from cluster.settings import LANES
from examples.archive import typeset
from pipelines.model.reading import Reading
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.transitions import LanePolicy
from pipelines.store.events import read_entry
from serve_apps.api.app import make_api
from tests.backends import keys_from
from tests.corpora import content_of, open_writer, seal_without_model
from tests.reviewing import SCAN_ROUTE, ReviewBackend, add_file, fail_page, read_as

ANN, BOB, GUEST = "a" * 16, "b" * 16, "c" * 16
KEYS = f"ann {ANN} write *; bob {BOB} write *; guest {GUEST} read *"
MENDED = [{"source": 0, "text": "the fog bell rang"}]


class Desk:
    """A document whose pages are sure, doubtful, failed and very doubtful."""

    def __init__(self, tmp_path):
        self.folder, self.file = tmp_path / "archive", tmp_path / "log.pdf"
        typeset([""] * 4).save(self.file)
        with open_writer(self.folder) as writer:
            self.doc_id = add_file(writer, self.file, survey=False)
            read_as(writer, self.doc_id, 1, content_of("calm and clear", confidence=0.9))
            read_as(writer, self.doc_id, 2, content_of("the fog bcll rang", confidence=0.8, doubts=("uncertain",)))
            fail_page(writer, self.doc_id, 3)
            read_as(writer, self.doc_id, 4, content_of("w1nd s0uth", confidence=0.3))
        self.backend = ReviewBackend(self.folder)
        api, headers = make_api(self.backend, keys_from(KEYS)), {"Authorization": f"Bearer {ANN}"}
        self.client = TestClient(api, base_url="http://127.0.0.1/v1/corpora/archive/", headers=headers)

    def page(self, page):
        return self.client.get(f"documents/{self.doc_id}/pages/{page}").json()

    def post(self, page, verb, key=ANN, **body):
        body = {"reading": self.page(page)["reading"]["id"]} | body
        path = f"documents/{self.doc_id}/pages/{page}/{verb}"
        return self.client.post(path, json=body, headers={"Authorization": f"Bearer {key}"})

    def queue(self, **query):
        return [case["page"] for case in self.client.get("review", params=query).json()["pages"]]

    @contextmanager
    def writing(self):
        with open_writer(self.folder) as writer:
            yield writer, writer.catalogue.documents[self.doc_id]

    def seal(self):
        with self.writing() as (writer, _):
            seal_without_model(writer, self.folder, self.doc_id)


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    with desk.client:
        yield desk


def text_of(reading):
    return " ".join(block["text"] for block in reading["blocks"])


def test_the_queue_is_worst_first_under_a_threshold(desk):
    assert (desk.queue(), desk.queue(below=0.95), desk.queue(below=0)) == ([3, 4, 2], [3, 4, 2, 1], [3])
    queue = desk.client.get("review", params={"offset": 2}).json()
    assert (queue["total"], queue["below"], queue["pages"][0]["reasons"]) == (3, 0.85, ["uncertain"])


def test_accepted_corrected_and_typed_in_pages_leave_the_queue(desk):
    assert desk.post(3, "accept").status_code == 409
    accepted = desk.post(4, "accept").json()["reading"]
    assert (text_of(accepted), accepted["corrected_by"]) == ("w1nd s0uth", "ann")
    assert text_of(desk.post(2, "correction", blocks=MENDED).json()["reading"]) == "the fog bell rang"
    typed = desk.post(3, "correction", blocks=[{"text": "By hand"}, {"rows": [[{"text": "a"}, {"text": "b"}]]}]).json()
    assert (text_of(typed["reading"]), typed["machine_reading"]["status"]) == ("By hand a\tb", "failed")
    assert desk.queue(below=1) == [1]
    desk.seal()
    assert set(pd.read_parquet(desk.folder / "pages").status) == {"read"}


@pytest.mark.parametrize("sealed", [False, True])
def test_the_machines_reading_stays_beside_every_later_correction(desk, sealed):
    for text in ("the fog bell rang", "the fog bell rang twice"):
        if sealed:
            desk.seal()
        page = desk.post(2, "correction", blocks=[{"source": 0, "text": text}]).json()
        assert (text_of(page["reading"]), text_of(page["machine_reading"])) == (text, "the fog bcll rang")
    desk.seal()
    assert text_of(desk.page(2)["machine_reading"]) == "the fog bcll rang"
    assert pd.read_parquet(desk.folder / "pages").set_index("page").text[2] == "the fog bell rang twice"


def test_a_correction_survives_reruns_upgrades_and_a_lane_that_was_under_way(desk):
    desk.backend.lanes = LANES
    desk.post(2, "reread", lane="dense")
    seen = int(desk.page(2)["reading"]["id"], 16)
    desk.post(2, "correction", blocks=MENDED)
    desk.seal()
    with desk.writing() as (writer, document):
        assert 2 not in [event.page for event, _ in PendingWork(LanePolicy(LANES, upgrade=True)).rerouting(document)]
        assert document.pages[1].due is None
        late = Reading(2, "dense", SCAN_ROUTE, content_of("something else"))
        entries = [read_entry(desk.doc_id, late, replaces=before) for before in (seen, document.pages[1].reading)]
        assert writer.commit(entries) == [False, False]
    assert text_of(desk.page(2)["reading"]) == "the fog bell rang"


def test_a_correction_reaches_exports_with_its_boxes(desk):
    def strings():
        alto = desk.client.get("export", params={"format": "alto", "doc": desk.doc_id, "pages": "2"}).content
        return {
            one.get("CONTENT"): (one.get("HPOS"), one.get("WIDTH")) for one in fromstring(alto).findall(".//{*}String")
        }

    before = strings()
    desk.post(2, "correction", blocks=MENDED)
    before["bell"] = before.pop("bcll")
    assert strings() == before
    desk.post(3, "correction", blocks=[{"text": "Typed in by hand"}])
    pdf = desk.client.get("export", params={"format": "pdf", "doc": desk.doc_id}).content
    assert "Typed in by hand" in pymupdf.open(stream=pdf)[2].get_text()


def test_two_people_do_not_overwrite_each_other(desk):
    seen = desk.page(2)["reading"]["id"]
    desk.post(2, "correction", BOB, blocks=MENDED)
    for verb, body in (("correction", {"blocks": []}), ("accept", {}), ("reread", {})):
        assert desk.post(2, verb, reading=seen, **body).status_code == 409
    assert desk.page(2)["reading"]["corrected_by"] == "bob"


def test_typing_outlives_a_lane_that_finished_meanwhile(desk):
    seen = desk.page(2)["reading"]["id"]
    with desk.writing() as (writer, _):
        read_as(writer, desk.doc_id, 2, content_of("a\nb"), lane="standard")
    assert desk.post(2, "accept", reading=seen).status_code == 409
    assert text_of(desk.post(2, "correction", reading=seen, blocks=MENDED).json()["reading"]) == "the fog bell rang"


def test_a_key_that_reads_decides_nothing(desk):
    for verb, body in (("correction", {"blocks": MENDED}), ("accept", {}), ("reread", {})):
        assert desk.post(2, verb, GUEST, **body).status_code == 403


def test_a_page_goes_to_the_next_better_lane_as_a_job(desk):
    assert "no lane here (text, ocr) is better" in desk.post(2, "reread").text
    assert desk.post(3, "reread").json()["due"] == "ocr"  # A failure may have passed.
    desk.backend.lanes = LANES
    assert desk.post(4, "reread", lane="ocr").status_code == 409
    assert desk.post(4, "reread").json()["due"] == "standard"
    assert desk.post(4, "reread").status_code == 200  # As after its job was stopped.
    assert {job.order.documents for job in desk.backend.jobs("archive")} == {(desk.doc_id,)}
    assert desk.queue() == [2, 3, 4]
    with desk.writing() as (_, document):
        assert PendingWork(LanePolicy(LANES)).rerouting(document) == []


@pytest.mark.parametrize("obstacle", ["no jobs", "moved", "busy"])
def test_a_page_that_cannot_be_sent_is_left_as_it_was(desk, obstacle):
    def refuse(*_):
        raise BusyError("the queue is full")

    desk.backend.lanes = LANES
    before = desk.page(2)
    if obstacle == "no jobs":
        desk.backend.is_service = False
    elif obstacle == "moved":
        desk.file.unlink()
    else:
        desk.backend.submit = refuse
    assert desk.post(2, "reread").status_code == (429 if obstacle == "busy" else 409)
    assert desk.page(2) == before
