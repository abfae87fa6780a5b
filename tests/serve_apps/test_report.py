import io
import zipfile

import pytest
from fastapi.testclient import TestClient

from serve_apps.api.app import make_api
from tests.backends import keys_from
from tests.corpora import add_document, open_writer, read_page
from tests.reviewing import ReviewBackend

GUEST, KEEPER = "g" * 16, "k" * 16


@pytest.fixture
def clients(tmp_path):
    """One that may only read, and one that may write and see restricted documents."""
    with open_writer(tmp_path / "archive") as writer:
        for name, fields in (("Box 1/log.pdf", {}), ("Asylum/patients.pdf", {"restricted": "yes"})):
            doc_id = add_document(writer, name, 5, fields=fields)
            for page in range(1, 5):  # The last is not read, so it cannot be checked.
                read_page(writer, doc_id, page, "the fog bell rang")
    keys = keys_from(f"guest {GUEST} read *; keeper {KEEPER} write+restricted *")
    api, url = make_api(ReviewBackend(tmp_path / "archive"), keys), "http://127.0.0.1/v1/corpora/archive/"
    return [TestClient(api, base_url=url, headers={"Authorization": f"Bearer {key}"}) for key in (GUEST, KEEPER)]


def test_a_sample_is_drawn_by_its_seed_and_worked_through(clients):
    guest, keeper = clients
    assert guest.get("review/sample").json() == {"pages": [], "total": 0, "checked": 0, "draw": None}
    assert guest.post("review/sample", json={"size": 6}).status_code == 403
    assert "size" in keeper.post("review/sample", json={"size": 0}).json()["error"]
    first, *rest = keeper.post("review/sample", json={"size": 6, "seed": 3}).json()["pages"]
    keeper.post(f"documents/{first['doc_id']}/pages/{first['page']}/accept", json={"reading": first["reading"]})
    queue = keeper.post("review/sample", json={"size": 6, "seed": 3}).json()
    assert (queue["pages"], queue["total"], queue["checked"], queue["draw"]["by"]) == (rest, 5, 1, "keeper")
    seen = guest.get("review/sample")
    assert seen.json()["total"] + seen.json()["checked"] == 4 and "Asylum" not in seen.text


def test_the_report_is_a_page_or_a_zip_of_what_the_key_may_see(clients):
    guest, keeper = clients
    page = guest.get("report")
    assert page.headers["content-disposition"] == 'attachment; filename="archive-report.html"'
    assert "Box 1" in page.text and "Asylum" not in page.text
    files = zipfile.ZipFile(io.BytesIO(keeper.get("report", params={"format": "zip"}).content))
    assert "Asylum" in files.read("report.html").decode() and "Asylum,5," in files.read("boxes.csv").decode()
    refusal = guest.get("report", params={"by": "restricted"})
    assert refusal.status_code == 400 and "no column 'restricted'" in refusal.text
