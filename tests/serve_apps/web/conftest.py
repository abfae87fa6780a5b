import pytest

from examples.archive import BYLAWS, REPORT, typeset
from tests.browser import chromium
from tests.corpora import content_of, open_writer
from tests.reviewing import ReviewBackend, add_file, fail_page, read_as


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def backend(tmp_path):
    """A report with a table, and a log whose pages are doubtful, failed and doubtful."""
    typeset(REPORT).save(tmp_path / "report.pdf")
    typeset(BYLAWS * 3).save(tmp_path / "log.pdf")
    with open_writer(tmp_path / "archive") as writer:
        add_file(writer, tmp_path / "report.pdf")
        log = add_file(writer, tmp_path / "log.pdf", survey=False)
        read_as(writer, log, 1, content_of("the fog bcll rang", confidence=0.5))
        fail_page(writer, log, 2)
        read_as(writer, log, 3, content_of("calm and clear", confidence=0.7))
    return ReviewBackend(tmp_path / "archive", tmp_path / "empty")
