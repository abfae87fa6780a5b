import hashlib
import json
import os
from datetime import UTC, date, datetime

import lxml.html
import pandas as pd
import pytest
from PIL import Image

from cluster.errors import UsageError
from pipelines.exports.context import ExportContext
from pipelines.exports.document import ExportDocument
from pipelines.exports.export import Export
from pipelines.exports.names import stems
from pipelines.exports.options import ExportOptions
from pipelines.model.page import Block
from pipelines.model.source import Inspection, Source
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.events import Entry, Listed, Opened, Removed, Restricted, Unreadable
from tests import scans
from tests.corpora import add_document, read_page
from tests.exports import BOX, files_in, table
from tests.pdfs import Pdf

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def paragraph(text):
    return Block("paragraph", text, BOX)


@pytest.mark.parametrize("format", ["md", "html", "txt", "json", "hocr"])
def test_corrections_are_exported_and_every_doubtful_page_is_marked(archive, format):
    doc_id = add_document(archive.writer, "log.pdf", 4)
    archive.read(doc_id, 1, paragraph("harhour"))
    archive.read(doc_id, 1, paragraph("harbour"), corrected_by="ann")
    archive.read(doc_id, 2, error="it is torn", error_code="damaged")
    archive.read(doc_id, 3, paragraph("faint"), low=True)

    text = (archive.export(format) / f"log.{format}").read_text()

    assert "harbour" in text and "harhour" not in text
    assert "Page 2 could not be read: it is torn" in text
    assert "Page 3 was read with low confidence" in text
    assert "Page 4 has not been read yet" in text


def test_pages_types_and_running_heads_are_chosen_and_references_follow(archive):
    doc_id = add_document(archive.writer, "log.pdf", 3)
    caption = Block("caption", "Table 1", BOX, caption_of=1)
    for page in (1, 2, 3):
        archive.read(doc_id, page, Block("header", "LOG", BOX), table("<tr><td>a"), caption, paragraph("text"))

    def pages(**choice):
        return json.loads((archive.export("json", **choice) / "log.json").read_text())["pages"]

    assert [page["page"] for page in pages(pages="2-")] == [2, 3]
    assert [block["type"] for block in pages(types=["table"])[0]["blocks"]] == ["table"]
    (page,) = pages(pages="1", running_heads=False)
    assert "LOG" not in page["text"] and page["blocks"][1]["caption_of"] == 0


@pytest.mark.parametrize("sealed", [False, True])
def test_since_gives_changed_documents_whole_and_changed_pages_alone(archive, sealed):
    for name in ("old.pdf", "new.pdf"):
        doc_id = add_document(archive.writer, name, 2)
        archive.read(doc_id, 1, paragraph("first"), at=LONG_AGO)
        archive.read(doc_id, 2, paragraph("second"), **({"at": LONG_AGO} if name == "old.pdf" else {}))
        if sealed:
            archive.seal(doc_id)

    folder = archive.export("txt", since="2021-01-01")

    assert files_in(folder) == ["new.txt"] and "first" in (folder / "new.txt").read_text()
    assert files_in(archive.export("alto", since="2021-01-01T00:00+01:00")) == ["new/page-0002.xml"]


@pytest.mark.parametrize(
    "choice",
    [{"pages": "7-3"}, {"types": ["tabel"]}, {"since": "monday"}, {"types": ["header"], "running_heads": False}],
)
def test_a_wrong_choice_is_refused(choice):
    with pytest.raises(UsageError):
        ExportOptions.checked("md", **choice)


def test_pages_that_sealing_moves_during_an_export_are_found_again(archive):
    doc_id = add_document(archive.writer, "long.pdf", 34)
    for page in range(1, 35):
        read_page(archive.writer, doc_id, page, f"page {page}")
    archive.seal(doc_id)
    groups = ExportDocument(
        CatalogueView(Storage(archive.corpus)), doc_id, "long", ExportOptions.checked("txt")
    ).groups()

    assert len(next(groups)) == 32
    archive.read(doc_id, 34, paragraph("mended"), corrected_by="ann")
    archive.seal(doc_id)

    assert [page.blocks[0].text for page in next(groups)] == ["page 33", "mended"]


def test_figures_are_cut_out_upright_and_the_text_outlives_its_source(archive):
    source = Pdf().shade((61, 79, 551, 396), 0).save(archive.sources / "a plan.pdf")
    archive.read(archive.add(source), 1, Block("figure", "", BOX), Block("formula", r"\frac{a}{b}", BOX), rotation=90)

    folder = archive.export("md")
    figure = Image.open(folder / "a plan/page-0001-figure-1.png")
    page = lxml.html.parse(archive.export("html") / "a plan.html")

    assert "](a%20plan/page-0001-figure-1.png)" in (folder / "a plan.md").read_text()
    assert figure.height > figure.width and figure.convert("L").getextrema()[1] < 128
    assert page.xpath("//img[starts-with(@src, 'data:')]") and page.xpath("//math//mfrac")

    assert files_in(archive.export("md", runner=lambda _, items: [None] * len(items))) == ["a plan.md"]
    assert "crashed" in archive.problems[0].cause
    source.unlink()
    assert files_in(archive.export("md")) == ["a plan.md"]
    assert "figures are left out" in archive.problems[0].cause


def test_an_overlay_outlines_each_block(archive):
    archive.read(archive.add(scans.saved(scans.paper(), archive.sources / "scan.png")), 1, table("<tr><td>a"))

    image = Image.open(archive.export("overlays") / "scan.layout.jpg")

    red, green, _ = image.getpixel((image.width // 2, round(BOX[3] * image.height)))
    assert green > red + 40


def test_parquet_holds_sealed_and_unsealed_pages_once_and_nothing_removed(archive):
    sealed, fresh, gone = (add_document(archive.writer, name, 2) for name in ("a.pdf", "b.pdf", "c.pdf"))
    for doc_id, page in ((sealed, 1), (sealed, 2), (fresh, 1), (gone, 1)):
        read_page(archive.writer, doc_id, page, "the harbour master kept a ledger")
    archive.seal(sealed)
    archive.writer.commit([Entry(Removed(gone))])

    folder = archive.export("parquet")

    assert list(pd.read_parquet(folder / "documents.parquet").status) == ["done", "unfinished"]
    assert list(pd.read_parquet(folder / "pages.parquet").status) == ["read", "read", "read", "unread"]
    assert list(pd.read_parquet(archive.export("parquet", pages="2") / "chunks.parquet").chunk) == [1]


def test_the_manifest_has_every_source_whatever_became_of_it(archive):
    (volume := archive.sources / "book").mkdir()
    images = [scans.saved(scans.paper((50, 50), tone), volume / f"{tone}.png") for tone in (200, 201)]
    doc_id = archive.add(volume)
    archive.read(doc_id, 1, paragraph("text"))
    archive.read(doc_id, 2, error="it is torn", error_code="damaged")
    broken, lost, waiting = (Source("/archive", name, name, 1, "stamp") for name in ("x.pdf", "y.pdf", "z.pdf"))
    inspection = Inspection("f" * 64, 1, error="it needs a password", error_code="password")
    events = [*map(Listed, (broken, lost, waiting)), Opened(broken.key, inspection), Unreadable(lost.key, "no access")]
    archive.writer.commit(list(map(Entry, events)))

    manifest = pd.read_csv(archive.export("manifest") / "pecia-manifest.csv", keep_default_na=False)

    first, second = (hashlib.sha256(image.read_bytes()).hexdigest() for image in images)
    assert manifest[["name", "outcome", "sha256", "error_code"]].values.tolist() == [
        ["book", "partial", "", "pages_failed"],
        ["book/200.png", "done", first, ""],
        ["book/201.png", "failed", second, "damaged"],
        ["x.pdf", "failed", "f" * 64, "password"],
        ["y.pdf", "unreadable", "", "source_unavailable"],
        ["z.pdf", "unopened", "", ""],
    ]
    assert not archive.problems
    assert files_in(archive.export("txt")) == ["book.txt"]
    assert sorted(problem.document for problem in archive.problems) == ["x.pdf", "y.pdf", "z.pdf"]


def test_names_are_safe_and_distinct():
    titles = ["a.pdf", "A.tif", "../../up.pdf", "/etc/x", "CON.pdf", "b\\c:d?.pdf", "é.pdf", "e\u0301.pdf", "..."]
    titles += ["字" * 200, "box.pdf", "box/1.pdf", "a.md/2.pdf", "-rf\u202e.pdf"]

    found = stems({f"{n:x}" * 64: title for n, title in enumerate(titles)})

    assert list(found.values()) == [
        *("a", "A-111111111111", "up", "etc/x", "CON_", "b_c_d_", "é", "é-777777777777", "document"),
        *("字" * 40, "box-aaaaaaaaaaaa", "box/1", "a_md/2", "rf_"),
    ]


def test_sources_the_corpus_and_other_folders_are_never_written_to(archive, tmp_path):
    source = Pdf().save(archive.sources / "a.pdf")
    archive.add(source)
    (volume := archive.sources / "book").mkdir()
    for name in ("1.png", "2.png"):
        scans.saved(scans.note(), volume / name)
    archive.add(volume)
    before = source.read_bytes(), files_in(archive.sources)

    archive.export("pdf", archive.sources, docs=["a.pdf"])
    assert "source" in archive.problems[0].cause
    archive.export("overlays", archive.sources, docs=["book"])
    assert (source.read_bytes(), files_in(archive.sources)) == before

    with pytest.raises(UsageError, match="inside the corpus"):
        archive.export("txt", archive.corpus / "pages")
    add_document(archive.writer, "corpus/corpus.pdf", 1)
    archive.export("json", tmp_path, docs=["corpus/corpus.pdf"])
    assert "inside the corpus" in archive.problems[0].cause

    (out := tmp_path / "out").mkdir()
    os.symlink(archive.sources, out / "a")
    archive.export("alto", out, docs=["a.pdf"])
    assert "link" in archive.problems[0].cause and os.listdir(out) == ["a"]


def test_a_document_that_is_restricted_during_an_export_is_left_out_and_stops_no_other(archive, tmp_path):
    closed, _ = (add_document(archive.writer, name, 1) for name in ("a.pdf", "b.pdf"))
    export = Export(CatalogueView(Storage(archive.corpus)).screened(), ExportOptions.checked("txt"))
    archive.writer.commit([Entry(Restricted(closed, date.max))])

    outcomes = [one for part in export.parts(ExportContext(tmp_path, map, 60)) for one in part]

    assert [one.name for one in outcomes] == ["b.txt"]
