import csv
import hashlib
import zipfile
from urllib.parse import unquote

import bagit
import openpyxl
import pymupdf
import pytest
import yaml
from lxml import etree

from cluster.errors import PeciaError, UsageError
from pipelines.exports.context import ExportContext
from pipelines.exports.download import download
from pipelines.exports.export import Export
from pipelines.exports.formats import pdfa
from pipelines.exports.options import ExportOptions
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.events import Entry, Removed
from tests import scans
from tests.exports import files_in, row, table
from tests.pdfs import Pdf
from tests.schemas import XLINK, valid_alto, valid_mets

LINE = row(("harbour", (0.1, 0.2, 0.3, 0.25)), ("master", (0.35, 0.2, 0.6, 0.25)))
TITLE = 'Letters <b> & "notes" [1911](x)'
LISTED = {"identifier": "MS 12/4", "fields": {"Title": TITLE, "dc:creator": "Ada\nBell", "box": "007"}}


@pytest.fixture
def letters(archive):
    """One page read, one corrected, and one unread."""
    pdf = Pdf().new_page().new_page()
    pdf.file.set_page_labels([{"startpage": 0, "style": "r", "firstpagenum": 1}])
    doc_id = archive.add(pdf.save(archive.sources / "100% letters.pdf"), **LISTED)
    archive.read(doc_id, 1, LINE, table("<tr><td>a</td></tr>"))
    archive.read(doc_id, 2, LINE, corrected_by="ann")
    return doc_id


def validated(folder):
    """Its METS, once the bag and every file that the METS names have been checked."""
    bagit.Bag(str(folder)).validate()
    mets = valid_mets(folder / "data/mets.xml")
    named = []
    for file in mets.iterfind(".//{*}file"):
        path = folder / "data" / unquote(file.find("{*}FLocat").get(f"{{{XLINK}}}href"))
        assert hashlib.sha256(path.read_bytes()).hexdigest() == file.get("CHECKSUM")
        named.append(str(path.relative_to(folder / "data")))
    assert sorted([*named, "mets.xml"]) == files_in(folder / "data")
    for path in folder.glob("data/alto/*"):
        valid_alto(path)
    return mets


def texts(tree, tag):
    return [element.text for element in tree.iterfind(f".//{{*}}{tag}")]


def sources(mets):
    return dict(texts(source, "identifier") for source in mets.iterfind(".//{*}sourceMD"))


def test_a_bag_is_valid_and_says_what_it_holds(archive, letters):
    folder = archive.export("bag", name_by="identifier") / "MS 12_4"

    mets = validated(folder)
    pages = mets.findall(".//{*}div[@TYPE='page']")
    assert archive.problems == []
    assert (mets.getroot().get("OBJID"), texts(mets, "title")) == ("MS 12/4", [TITLE, TITLE])
    assert texts(mets, "creator") == ["Ada\nBell"] and mets.findtext(".//{*}note[@displayLabel='box']") == "007"
    assert [(page.get("ORDER"), page.get("ORDERLABEL")) for page in pages] == [("1", "i"), ("2", "ii"), ("3", None)]
    assert pages[2].get("LABEL") == "Page 3 has not been read yet."
    assert sources(mets) == {"100% letters.pdf": letters}
    made_by = [
        texts(mets.find(f".//*[@ID='{page.get('ADMID')}']"), "linkingAgentIdentifierValue")[1:] for page in pages[:2]
    ]
    assert made_by == [["scripted r7"], ["scripted r7", "ann"]]
    info = bagit.Bag(str(folder)).info
    assert (info["External-Identifier"], info["Pecia-Pages-Not-Read"]) == ("MS 12/4", "3")
    assert "harbour master" in (folder / "data/MS 12_4.txt").read_text()
    assert "harbour master" in pymupdf.open(folder / "data/MS 12_4.pdf")[0].get_text()


def test_a_volumes_bag_has_each_images_checksum(archive):
    (archive.sources / "book").mkdir()
    names = ["1%.png", "1_.png"]
    images = [scans.saved(scans.paper((80, 90), 250 + n), archive.sources / "book" / names[n]) for n in (0, 1)]
    doc_id = archive.add(archive.sources / "book")
    archive.read(doc_id, 1, LINE)
    archive.read(doc_id, 2, LINE)

    mets = validated(archive.export("bag") / "book")

    checksums = {image.name: hashlib.sha256(image.read_bytes()).hexdigest() for image in images}
    assert sources(mets) == checksums


def test_a_bag_replaces_its_earlier_self_but_no_file_of_the_users(archive, letters):
    to = archive.export("bag")
    archive.read(letters, 3, LINE)
    folder = archive.export("bag", to) / "100% letters"
    validated(folder)
    assert "Pecia-Pages-Not-Read" not in bagit.Bag(str(folder)).info

    (folder / "data/notes.txt").write_text("mine")
    archive.export("bag", to)

    assert "holds data/notes.txt" in archive.problems[0].cause
    assert (folder / "data/notes.txt").read_text() == "mine"


def test_a_bag_never_replaces_that_of_another_document(archive, letters):
    to = archive.export("bag", name_by="identifier")
    archive.writer.commit([Entry(Removed(letters))])
    archive.add(Pdf().save(archive.sources / "other.pdf"), identifier="MS 12:4")

    archive.export("bag", to, name_by="identifier")

    assert "is the bag of another document" in archive.problems[0].cause
    assert validated(to / "MS 12_4").getroot().get("OBJID") == "MS 12/4"


def test_a_bag_whose_pdf_has_become_a_source_stays(archive, letters):
    to = archive.export("bag", name_by="identifier")
    archive.add(to / "MS 12_4/data/MS 12_4.pdf")

    archive.export("bag", to, name_by="identifier", docs=[letters])

    assert "would replace or change a source" in archive.problems[0].cause


def test_a_file_that_cannot_conform_is_bagged_as_an_ordinary_pdf_and_named(archive, letters, monkeypatch):
    def refuse(*_):
        raise PeciaError("it is too large")

    monkeypatch.setattr(pdfa, "write", refuse)
    folder = archive.export("bag") / "100% letters"

    validated(folder)
    assert [one.cause for one in archive.problems] == ["its bag's PDF is not PDF/A: it is too large"]
    assert "pdfaid" not in pymupdf.open(folder / "data/100_ letters.pdf").get_xml_metadata()


def test_without_its_source_a_document_has_no_bag(archive, letters):
    (archive.sources / "100% letters.pdf").unlink()
    assert files_in(archive.export("bag")) == [] and len(archive.problems) == 1


def test_bags_are_downloaded_as_a_zip(archive, letters, tmp_path):
    archive.read(archive.add(Pdf().save(archive.sources / "other.pdf")), 1, LINE)
    export = Export(CatalogueView(Storage(archive.corpus)), ExportOptions.checked("bag"))
    (tmp_path / "bags.zip").write_bytes(b"".join(download(export, ExportContext(tmp_path, map, 60), "bag").blocks))

    zipfile.ZipFile(tmp_path / "bags.zip").extractall(tmp_path / "bags")

    assert [validated(one).getroot().get("LABEL") for one in sorted((tmp_path / "bags").iterdir())] == [
        TITLE,
        "other.pdf",
    ]


def test_files_are_named_by_identifier_where_there_is_one(archive):
    archive.add(Pdf().save(archive.sources / "a.pdf"))
    with pytest.raises(UsageError, match="no document has an identifier"):
        archive.export("txt", name_by="identifier")
    one = archive.add(Pdf().new_page().save(archive.sources / "b.pdf"), identifier="../MS 1")
    twin = archive.add(Pdf().new_page().new_page().save(archive.sources / "c.pdf"), identifier="../ms 1")

    assert files_in(archive.export("txt", name_by="identifier")) == [
        f"_MS 1-{one[:12]}.txt",
        f"_ms 1-{twin[:12]}.txt",
        "a.txt",
    ]


def test_the_title_and_identifier_reach_each_format_with_a_place_for_them(archive, letters):
    def exported(format, pattern):
        return min(archive.export(format).rglob(pattern))

    for page in (etree.parse(exported(one, f"*.{one}"), etree.HTMLParser()) for one in ("html", "hocr")):
        assert page.findtext(".//title") == TITLE
        assert page.find(".//meta[@name='DC.identifier']").get("content") == "MS 12/4"
    front = exported("md", "*.md").read_text().split("---\n")[1]
    assert yaml.safe_load(front) == {"title": TITLE, "creator": "Ada Bell", "identifier": "MS 12/4"}
    assert "<" not in front and "[" not in front
    assert texts(valid_alto(exported("alto", "*.xml")), "documentIdentifier")[1:] == ["MS 12/4", TITLE]
    assert openpyxl.load_workbook(exported("xlsx", "*.xlsx")).properties.title == f"MS 12/4, {TITLE}"
    (listed,) = csv.DictReader(exported("manifest", "*.csv").read_text("utf-8-sig").splitlines())
    assert (listed["identifier"], listed["title"]) == ("MS 12/4", TITLE)
