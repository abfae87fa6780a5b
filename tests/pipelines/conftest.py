import pytest

from tests.exports import Archive


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path)
    with archive.writer:
        yield archive
