import io
import threading
import zipfile
from urllib.parse import unquote

import httpx
import pytest

from serve_apps.api.routes import exports
from tests.backends import ScriptedBackend, serving
from tests.exports import BOX, Archive, row
from tests.pdfs import Pdf
from tests.running import wait_for

NAME = 'Ærø "報告"; <b>\r\n100%.pdf'


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    archive = Archive(tmp_path_factory.mktemp("exports"))
    with archive.writer:
        for name in (NAME, "plain.pdf", "gone.pdf"):
            doc_id = archive.add(Pdf().text(9, 9, ascii(name)).save(archive.sources / name))
            archive.read(doc_id, 1, row(("harbour", BOX)), row(("HEAD", BOX), type="header"))
    (archive.sources / "gone.pdf").unlink()
    with serving(ScriptedBackend(archive.corpus)) as url, httpx.Client(base_url=url) as client:
        yield lambda **query: client.get("/v1/corpora/corpus/export", params=query)


def test_one_file_comes_as_itself_and_is_never_shown_in_place(get):
    reply = get(format="html", doc=NAME, running_heads=False)

    assert "harbour" in reply.text and "HEAD" not in reply.text
    kind, plain, full = reply.headers["content-disposition"].split("; ")
    assert (kind, plain) == ("attachment", 'filename="_r_ _____ _b___100_.html"')
    assert unquote(full) == "filename*=UTF-8''Ærø _報告_; _b___100%.html"
    assert reply.headers["content-security-policy"].startswith("sandbox")
    assert reply.headers["x-content-type-options"] == "nosniff"


def test_several_files_come_as_a_zip_that_says_what_is_missing(get):
    archive = zipfile.ZipFile(io.BytesIO(get(format="pdf").content))

    assert archive.testzip() is None
    assert archive.namelist()[1:] == ["plain.pdf", "NOT EXPORTED.log"]
    assert archive.read("NOT EXPORTED.log").startswith(b"gone.pdf: ")


@pytest.mark.parametrize(
    ("status", "query"),
    [
        (400, {}),
        (400, {"format": "docx"}),
        (400, {"format": "md", "page": "1"}),
        (400, {"format": "md", "since": "monday"}),
        (400, {"format": "pdf", "type": "table"}),
        (404, {"format": "md", "doc": "absent.pdf"}),
        (404, {"format": "csv"}),
        (409, {"format": "pdf", "doc": "gone.pdf"}),
    ],
)
def test_a_wrong_call_is_refused_before_the_first_byte(get, status, query):
    reply = get(**query)

    assert reply.status_code == status
    assert reply.json()["error"]


def test_exports_are_limited_in_number_and_give_their_places_back(get, monkeypatch):
    monkeypatch.setattr(exports, "_places", places := threading.BoundedSemaphore(1))

    with places:
        assert get(format="txt").status_code == 429
    for query in ({"format": "txt"}, {"format": "csv"}):
        get(**query)
        wait_for(lambda: places.acquire(blocking=False))
        places.release()
