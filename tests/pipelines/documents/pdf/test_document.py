import os
import re
from contextlib import closing
from pathlib import Path

import pytest

from pipelines.documents.base import DocumentError
from pipelines.documents.pdf import PdfDocument
from tests.pdfs import Pdf


def three_pages() -> Pdf:
    return Pdf().text(72, 100, "first").new_page().text(72, 100, "second").new_page().text(72, 100, "third")


def texts(path: Path, *passwords: str) -> list[str]:
    with closing(PdfDocument(path, passwords)) as document:
        sheets = [document.layer(page + 1).sheet for page in range(document.page_count)]
    return [" ".join(token.text for run in sheet.runs for token in run) for sheet in sheets]


def test_owner_password_is_not_needed(tmp_path: Path) -> None:
    assert texts(three_pages().save(tmp_path / "a.pdf", owner_password="owner")) == ["first", "second", "third"]


def test_each_password_is_tried(tmp_path: Path) -> None:
    path = three_pages().save(tmp_path / "a.pdf", "sésame", "owner")
    assert texts(path, "wrong", "not unicode \udcff", "sésame") == ["first", "second", "third"]


@pytest.mark.parametrize("passwords", [(), ("hunter2",)])
def test_locked_file_names_the_cure_and_no_password(tmp_path: Path, passwords: tuple[str, ...]) -> None:
    with pytest.raises(DocumentError, match="--password, or over HTTP as `password` to /v1/parse") as raised:
        PdfDocument(three_pages().save(tmp_path / "a.pdf", "secret", "owner"), passwords)
    assert raised.value.code == "password"
    assert "hunter2" not in str(raised.value)


def test_file_without_its_cross_reference_table_is_repaired(tmp_path: Path) -> None:
    path = three_pages().save(tmp_path / "a.pdf")
    path.write_bytes(path.read_bytes().partition(b"\nxref")[0])
    assert texts(path) == ["first", "second", "third"]


def test_pages_outlive_their_page_tree(tmp_path: Path) -> None:
    path = three_pages().save(tmp_path / "a.pdf")
    data, count = re.subn(rb"<</Type/Pages.*?>>", b"null", path.read_bytes().partition(b"\nxref")[0])
    path.write_bytes(data)
    assert count == 1
    assert texts(path) == ["first", "second", "third"]


@pytest.mark.parametrize("data", [b"%PDF-1.7\n%%EOF\n", b"%PDF-1.4\n" + bytes(range(256)) * 4])
def test_hopeless_file_is_damaged(tmp_path: Path, data: bytes) -> None:
    (tmp_path / "a.pdf").write_bytes(data)
    with pytest.raises(DocumentError) as raised:
        PdfDocument(tmp_path / "a.pdf")
    assert raised.value.code == "damaged"


def test_file_cut_anywhere_gives_its_own_text_or_a_clear_error(tmp_path: Path) -> None:
    whole = three_pages().save(tmp_path / "a.pdf").read_bytes()
    outcomes: set[str] = set()
    for length in range(10, len(whole), 37):
        (tmp_path / "cut.pdf").write_bytes(whole[:length])
        try:
            outcomes.update(texts(tmp_path / "cut.pdf"))
        except DocumentError as error:
            outcomes.add(error.code)
    assert outcomes - {""} == {"first", "second", "third", "damaged"}


@pytest.mark.parametrize("name", ["line\nbreak.pdf", "档" * 80 + ".pdf", os.fsdecode(b"latin-\xe9.pdf")])
def test_any_file_name_opens(tmp_path: Path, name: str) -> None:
    assert texts(three_pages().save(tmp_path / name)) == ["first", "second", "third"]


def test_facts_give_the_size_as_shown_and_the_printed_label(tmp_path: Path) -> None:
    pdf = three_pages()
    pdf.page.set_rotation(90)
    pdf.file.set_page_labels([{"startpage": 0, "style": "r", "firstpagenum": 1}])
    pdf.file.set_metadata({"title": "Minutes"})
    with closing(PdfDocument(pdf.save(tmp_path / "a.pdf"))) as document:
        facts = document.facts(3)
        assert (facts.width_pt, facts.height_pt, facts.label, facts.image) == (792, 612, "iii", None)
        assert document.metadata["title"] == "Minutes"
        with pytest.raises(IndexError):
            document.facts(4)


def test_facts_of_a_scan_give_its_pixels() -> None:
    image = Pdf().text(72, 100, "scan").scanned().survey().facts.image
    assert image is not None
    assert (image.width_px, image.height_px, image.dpi) == (850, 1100, 100)


@pytest.mark.parametrize(("width", "height"), [(612, 792), (14_000, 14_000), (14_000, 20)])
def test_rendering_keeps_its_shape_under_the_cap(tmp_path: Path, width: int, height: int) -> None:
    with closing(PdfDocument(Pdf(width, height).save(tmp_path / "a.pdf"))) as document:
        image = document.render(1, dpi=300, max_pixels=500_000)
    assert 450_000 < image.width * image.height <= 500_000
    assert image.width / image.height == pytest.approx(width / height, rel=0.05)
