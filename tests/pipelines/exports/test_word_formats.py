from lxml import etree

from pipelines.model.page import Block, Line, Word
from tests import scans
from tests.exports import BOX, files_in, row, table
from tests.pdfs import Pdf
from tests.schemas import valid_alto

LINE = row(("harbour", (0.1, 0.2, 0.3, 0.25)), ("master", (0.35, 0.2, 0.6, 0.25)))


def test_alto_is_valid_for_every_kind_of_block_and_page(archive):
    doc_id = archive.add(Pdf().new_page().new_page().new_page().save(archive.sources / "report.pdf"))
    lines = tuple(Line(text, BOX, (Word(text, (-0.1, 0.5, 1.2, 0.4)),)) for text in ("har-", "bour"))
    blocks = [Block(kind, "<a> &\x01 b", BOX) for kind in ("heading", "formula", "figure", "header")]
    blocks += [
        LINE,
        table("<tr><td>a</td></tr>"),
        Block("figure", "", BOX),
        Block("paragraph", "harbour", BOX, 1, lines),
    ]
    archive.read(doc_id, 1, *blocks, language="en", rotation=90, corrected_by="ann")
    archive.read(doc_id, 2)
    archive.read(doc_id, 3, error="it is torn", error_code="damaged")

    folder = archive.export("alto")
    trees = [valid_alto(folder / name) for name in files_in(folder)]

    assert files_in(folder) == [f"report/page-000{page}.xml" for page in (1, 2, 3, 4)]
    assert [tree.find(".//{*}Page").get("PAGECLASS") for tree in trees] == [None, "blank", "failed", "unread"]
    assert trees[0].findtext(".//{*}MeasurementUnit") == "inch1200"
    assert trees[0].findtext(".//{*}processingAgency") == "ann"
    halves = trees[0].findall(".//{*}String[@SUBS_CONTENT='harbour']")
    assert [half.get("CONTENT") for half in halves] == ["har", "bour"]


def test_alto_is_named_after_its_image_and_counts_its_pixels(archive):
    (volume := archive.sources / "book").mkdir()
    page = scans.paper((1000, 400))
    for name in ("f001r.png", "f001v.png", "F001V.jpg", "f002r.png"):
        scans.saved(page, volume / name)
    scans.saved(page, volume / "loose.tif", "TIFF", save_all=True, append_images=[page])
    archive.read(archive.add(volume), 1, LINE)
    archive.add(scans.saved(scans.note(), archive.sources / "single.png"))

    folder = archive.export("alto")
    tree = valid_alto(folder / "book/f001r.xml")

    names = ["f001r", "f001v-0002", "f001v-0003", "f002r", "loose-0005", "loose-0006"]
    assert sorted(map(str.lower, files_in(folder))) == [*(f"book/{name}.xml" for name in names), "single.xml"]
    assert tree.findtext(".//{*}fileName") == "f001r.png"
    assert tree.findtext(".//{*}softwareName") == "Pecia"
    assert "model: scripted; revision: r7" in tree.findtext(".//{*}processingStepSettings")
    word = tree.find(".//{*}String")
    assert [word.get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT", "WC")] == ["100", "80", "200", "20", "0.9"]


def test_hocr_has_word_boxes_confidence_and_the_model(archive):
    archive.read(archive.add(scans.saved(scans.paper((1000, 400)), archive.sources / "a;b.png")), 1, LINE)

    tree = etree.parse(archive.export("hocr") / "a;b.hocr")

    page, word = (tree.find(f".//*[@class='{name}']") for name in ("ocr_page", "ocrx_word"))
    assert {"bbox 0 0 1000 400", 'image "a_b.png"', 'x_model "scripted"'} <= set(page.get("title").split("; "))
    assert word.get("title") == "bbox 100 80 300 100; x_wconf 90"
    assert "".join(word.getparent().itertext()) == "harbour master"
