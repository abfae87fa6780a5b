import pickle
from pathlib import Path

import pytest

from pipelines.documents.base import DocumentError
from pipelines.documents.opening import open_document
from pipelines.model.file_kinds import sniff
from tests.scans import encoded, note, scanned_pdf


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        (b"%PDF-1.7", "pdf"),
        (b"X-Mailer: old\r\n\r\n%PDF-1.2", "pdf"),
        (b" " * 1024 + b"%PDF-1.7", None),
        (b"\xff\xd8\xff\xfe made from %PDF-1.4", "image"),
        (b"GIF89a", None),
        (b"", None),
    ],
)
def test_kind_is_told_from_the_first_bytes(head: bytes, kind: str | None) -> None:
    assert sniff(head) == kind


def test_pdf_named_like_an_image_opens_as_a_pdf(tmp_path: Path) -> None:
    document = open_document([scanned_pdf(note(), tmp_path / "scan.jpg")])
    assert document.metadata["format"].startswith("PDF")
    document.close()


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (b"", "damaged", "empty"),
        (b"Dear Sir,", "unsupported", "not a PDF"),
        (encoded(note(), "GIF"), "unsupported", "not a PDF"),
        (encoded(note())[:12], "damaged", "scan.png"),
    ],
    ids=["empty", "text", "gif", "header"],
)
def test_unreadable_file_fails_with_its_cause(tmp_path: Path, data: bytes, code: str, cause: str) -> None:
    (tmp_path / "scan.png").write_bytes(data)
    with pytest.raises(DocumentError, match=cause) as caught:
        open_document([tmp_path / "scan.png"])
    assert caught.value.code == code


def test_missing_file_fails_with_its_cause(tmp_path: Path) -> None:
    with pytest.raises(DocumentError, match="No such file"):
        open_document([tmp_path / "gone.pdf"])


def test_error_keeps_its_code_between_processes() -> None:
    error = pickle.loads(pickle.dumps(DocumentError("password", "locked")))
    assert (error.code, str(error)) == ("password", "locked")
