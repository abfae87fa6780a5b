import io
from pathlib import Path

import pymupdf
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from pydantic import SecretStr

from examples.archive import BYLAWS, REPORT, typeset
from pipelines.model.page import Block, Content
from serve_apps.api.app import make_api
from tests.backends import keys_from
from tests.corpora import add_document, content_of, open_writer, seal_without_model
from tests.reviewing import ReviewBackend, add_file, fail_page, read_as


@pytest.fixture
def writer(tmp_path):
    with open_writer(tmp_path / "archive") as writer:
        yield writer


@pytest.fixture
def get(writer, tmp_path):
    api = make_api(ReviewBackend(tmp_path / "archive"), keys_from(""))
    with TestClient(api, base_url="http://127.0.0.1") as client:
        yield lambda path="", **query: client.get(f"/v1/corpora/archive/documents{path}", params=query)


def pdf(path: Path, pages, **options) -> Path:
    typeset(pages).save(path, **options)
    return path


def test_documents_are_filtered_sorted_and_paged(writer, get):
    for name in ("Box 10.pdf", "letters.pdf", "box 9.pdf"):
        add_document(writer, name, 1)

    def names(**query):
        return [one["name"] for one in get(**query).json()["documents"]]

    assert names() == ["box 9.pdf", "letters.pdf", "Box 10.pdf"]
    assert names(sort="name", containing="BOX") == ["box 9.pdf", "Box 10.pdf"]
    assert (names(offset=1, limit=1), get(limit=1).json()["total"]) == (["letters.pdf"], 3)


def test_a_long_documents_strip_is_short_and_hides_no_failure(writer, get):
    doc_id = add_document(writer, "book.pdf", 3000)
    read_as(writer, doc_id, 1, content_of("one"), due="standard")
    read_as(writer, doc_id, 2, content_of("two", confidence=0.5))
    fail_page(writer, doc_id, 2999)
    (book,) = get().json()["documents"]
    assert (book["pages_per_mark"], book["strip"]) == (
        30,
        [["ocr", "low", 1], [None, "waiting", 98], ["ocr", "failed", 1]],
    )
    assert book["states"] == {"provisional": 1, "low": 1, "waiting": 2997, "failed": 1}
    assert get(f"/{doc_id}", offset=2997).json()["strip"] == [
        [None, "waiting", 1],
        ["ocr", "failed", 1],
        [None, "waiting", 1],
    ]


def test_a_page_is_the_same_before_and_after_sealing(writer, get, tmp_path):
    doc_id = add_file(writer, pdf(tmp_path / "report.pdf", REPORT))
    page = get(f"/{doc_id}/pages/2").json()
    (table,) = (block for block in page["reading"]["blocks"] if block["type"] == "table")
    assert [cell["text"] for cell in table["rows"][1]] == ["Coal", "8,120", "9,475"]
    assert (page["state"], page["reasons"], page["better_lanes"]) == ("read", ["sound text layer"], ["ocr"])
    seal_without_model(writer, tmp_path / "archive", doc_id)
    sealed = get(f"/{doc_id}/pages/2").json()["reading"]
    assert [block["rows"] for block in sealed["blocks"]] == [block["rows"] for block in page["reading"]["blocks"]]
    assert sealed["id"] == page["reading"]["id"]


def test_tables_and_formulas_come_as_structure_without_their_markup(writer, get):
    box, doc_id = (0, 0, 1, 1), add_document(writer, "a.pdf", 1)
    table = Block(
        "table", "a", box, html='<table><tr><td colspan="2" onclick="alert(1)"><img src=x>a</td></tr></table>'
    )
    formula = Block("formula", r"\href{javascript:alert(1)}{\frac{1}{2}}", box)
    read_as(writer, doc_id, 1, Content((table, formula, Block("formula", r"\frac{", box))))
    table, formula, broken = get(f"/{doc_id}/pages/1").json()["reading"]["blocks"]
    assert table["rows"] == [[{"text": "a", "header": False, "rowspan": 1, "colspan": 2}]]
    inside = str(formula["formulas"][0]["math"]["children"])
    assert "mfrac" in inside and "javascript" not in inside
    assert broken["formulas"] == []


def test_a_page_can_be_seen_before_it_is_read(writer, get, tmp_path):
    doc_id = add_file(writer, pdf(tmp_path / "report.pdf", REPORT), survey=False)
    assert get(f"/{doc_id}/pages/2").json()["reading"] is None
    reply = get(f"/{doc_id}/pages/2/image", side=400)
    assert max(Image.open(io.BytesIO(reply.content)).size) == 400
    assert reply.headers["Cache-Control"].startswith("private")
    assert get(f"/{doc_id}/pages/2/image", side=40_000).status_code == 400
    assert {get(path).status_code for path in ("/nothing", f"/{doc_id}/pages/0", f"/{doc_id}/pages/3/image")} == {404}


def test_an_image_that_cannot_be_had_says_why(writer, get, tmp_path):
    locked = pdf(tmp_path / "locked.pdf", BYLAWS, encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="open")
    ids = add_file(writer, locked, passwords=(SecretStr("open"),)), add_file(writer, pdf(tmp_path / "gone.pdf", REPORT))
    (tmp_path / "gone.pdf").unlink()
    for doc_id, cause in zip(ids, ("is encrypted", "gone.pdf has moved"), strict=True):
        reply = get(f"/{doc_id}/pages/1/image")
        assert reply.status_code == 409
        assert cause in reply.text and str(tmp_path) not in reply.text
