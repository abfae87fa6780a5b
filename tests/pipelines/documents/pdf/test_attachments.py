import tracemalloc

import pytest

from pipelines.documents.base import DocumentError
from pipelines.documents.pdf.attachments import is_portfolio, list_attachments, read_attachment
from tests.pdfs import Pdf


def test_plain_file_has_no_attachments(tmp_path):
    path = Pdf().text(72, 100, "Minutes").save(tmp_path / "a.pdf")
    assert (list_attachments(path), is_portfolio(path)) == ([], False)


def test_named_and_pinned_files_are_listed_and_read_through_a_password(tmp_path):
    pdf = Pdf()
    pdf.file.embfile_add("first", b"one" * 50_000, filename="..\\up/Bericht.pdf")
    pdf.new_page().page.add_file_annot((100, 100), b"two", "scan.png")
    pdf.file.xref_set_key(pdf.file.pdf_catalog(), "Collection", "<</View/D>>")
    path = pdf.save(tmp_path / "a.pdf", user_password="key")

    found = list_attachments(path, ["key"])

    assert [(one.name, one.size) for one in found] == [("Bericht.pdf", 150_000), ("scan.png", 3)]
    assert [read_attachment(path, one.key, 150_000, ["key"]) for one in found] == [b"one" * 50_000, b"two"]
    assert is_portfolio(path, ["key"])


def test_file_that_unpacks_past_the_limit_is_refused_in_little_memory(tmp_path):
    pdf = Pdf()
    pdf.file.embfile_add("bomb", b"x")
    (found,) = list_attachments(pdf.save(tmp_path / "a.pdf"))
    pdf.file.update_stream(found.key, bytes(30_000_000))
    path = pdf.save(tmp_path / "b.pdf")
    tracemalloc.start()
    with pytest.raises(DocumentError) as raised:
        read_attachment(path, found.key, 100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (raised.value.code, found.size) == ("too_large", 1)
    assert peak < 2_000_000


def test_unknown_key_is_an_error(tmp_path):
    with pytest.raises(DocumentError, match="damaged"):
        read_attachment(Pdf().save(tmp_path / "a.pdf"), 999, 100)
