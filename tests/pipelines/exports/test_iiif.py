"""IIIF as files."""

import json
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from msgspec.structs import replace
from PIL import Image

from cluster.errors import UsageError
from pipelines.exports.context import ExportContext
from pipelines.exports.description import Description
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats import iiif
from pipelines.exports.iiif.addresses import Addresses
from pipelines.exports.iiif.images import MAX_PIXELS, Size
from pipelines.exports.iiif.manifest import ManifestWriter
from pipelines.exports.iiif.values import WORD_JOINER, inert
from pipelines.exports.options import ExportOptions
from pipelines.exports.page import ExportPage
from pipelines.model.page import Block, Content, PageFacts, SourceImage
from pipelines.model.reading import Reading
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.state import PageState
from tests.corpora import TEXT_ROUTE, add_document
from tests.exports import BOX, files_in, row
from tests.iiif import box_of, check_schema

BASE = "https://library.example/iiif"


def volume(archive, name, *sizes):
    (archive.sources / name).mkdir()
    for number, size in enumerate(sizes, 1):
        Image.new("L", size, 250 - number).save(archive.sources / name / f"{number}.png")
    return archive.add(archive.sources / name)


def file_at(folder, url):
    return folder / unquote(url.removeprefix(f"{BASE}/"))


def manifest_of(*contents, **fields):
    writer = ManifestWriter(Description("log.pdf", "MS 7", None, fields), Addresses(BASE, None))
    pages = [
        ExportPage(page, PageState(status="read"), Reading(page, "text", TEXT_ROUTE, content, PageFacts(595, 842)))
        for page, content in enumerate(contents, 1)
    ]
    return json.loads(b"".join([writer.start(), *(writer.canvas(page, None) for page in pages), writer.end()]))


@pytest.fixture
def exported(archive):
    doc_id = volume(archive, "Bücher #1", (600, 800), (5000, 1500), (300, 200))
    archive.read(doc_id, 1, row(("Fog", (0.1, 0.2, 0.3, 0.25)), ("bell", (0.4, 0.2, 0.6, 0.25))), language="en")
    archive.read(doc_id, 2, Block("heading", "Chart", BOX), low=True)
    folder = archive.export("iiif", base_url=f"{BASE}/")
    assert not archive.problems
    return folder, json.loads((folder / "Bücher #1/manifest.json").read_text())


def test_a_manifest_names_files_that_are_there_at_the_sizes_it_says(exported):
    folder, manifest = exported
    assert manifest["id"] == f"{BASE}/B%C3%BCcher%20%231/manifest.json" and "service" not in manifest
    assert [(one["width"], one["height"]) for one in manifest["items"]] == [(600, 800), (5000, 1500), (300, 200)]
    for canvas in manifest["items"]:
        for image in (canvas["items"][0]["items"][0]["body"], *canvas["thumbnail"]):
            assert Image.open(file_at(folder, image["id"])).size == (image["width"], image["height"])
    first = manifest["items"][0]
    (line,) = json.loads(file_at(folder, first["annotations"][0]["id"]).read_text())["items"]
    assert (line["body"]["value"], line["body"]["language"]) == ("Fog bell", "en")
    assert box_of(line["target"], first) == (0.1, 0.2, 0.6, 0.25)
    assert 'CONTENT="bell"' in file_at(folder, first["seeAlso"][0]["id"]).read_text()


def test_it_passes_the_schema_which_a_broken_one_fails(exported):
    folder, manifest = exported
    check_schema(manifest)
    check_schema(json.loads((folder / "Bücher #1/pages/1/text.json").read_text()))
    manifest["items"][0]["width"] = "wide"
    with pytest.raises(ValueError, match="width"):
        check_schema(manifest)


def test_only_a_large_page_has_tiles(exported):
    folder, _ = exported
    small, large = folder / "Bücher #1/pages/1", folder / "Bücher #1/pages/2"
    assert files_in(small) == ["alto.xml", "full/max/0/default.jpg", "text.json", "thumbnail.jpg"]
    assert json.loads((large / "info.json").read_text())["tiles"][0]["scaleFactors"] == [1, 2, 4, 8]
    for tile, size in (("4096,1024,904,476/904,476", (904, 476)), ("full/625,188", (625, 188))):
        assert Image.open(large / tile / "0/default.jpg").size == size


def test_pages_that_need_care_say_so(exported):
    _, manifest = exported
    notes = [canvas.get("summary", {"en": [""]})["en"][0] for canvas in manifest["items"]]
    assert not notes[0] and "low confidence" in notes[1] and "not been read" in notes[2]
    assert "2 of 3 pages" in manifest["summary"]["none"][0]


def test_a_page_that_cannot_be_drawn_keeps_its_canvas_and_its_text(archive):
    doc_id = volume(archive, "log", (600, 800), (600, 800))
    archive.read(doc_id, 1, row(("Fog", BOX)))
    folder = archive.export("iiif", base_url=BASE, runner=lambda step, calls: [None, step(calls[1])])
    canvases = json.loads((folder / "log/manifest.json").read_text())["items"]
    assert [len(canvas["items"][0]["items"]) for canvas in canvases] == [0, 1]
    assert files_in(folder / "log/pages/1") == ["alto.xml", "text.json"]
    assert "page 1 has no image" in archive.problems[0].cause


def test_a_large_collection_comes_in_parts(archive, tmp_path):
    doc_ids = [add_document(archive.writer, f"{number:03}.pdf", 1) for number in range(501)]
    view, options = CatalogueView(Storage(archive.corpus)), ExportOptions.checked("iiif", base_url=BASE)
    documents = (ExportDocument(view, doc_id, f"{number:03}", options) for number, doc_id in enumerate(doc_ids))
    outputs = iiif.write_collection("lights", BASE, documents, ExportContext(tmp_path, map, 60))
    files = {f"{BASE}/{one.name}": json.loads(one.path.read_text()) for one in outputs}
    parts = [files[part["id"]]["items"] for part in files[f"{BASE}/collection.json"]["items"]]
    assert (len(parts[0]), [one["id"] for one in parts[1]]) == (500, [f"{BASE}/500/manifest.json"])


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("iiif", {}, "--base-url"),
        ("iiif", {"base_url": "library.example/iiif"}, "give an address such as"),
        ("iiif", {"base_url": "https://ann:secret@library.example"}, "no password"),
        ("iiif", {"base_url": f"{BASE}?page=1"}, "give an address such as"),
        ("iiif", {"base_url": BASE, "search_url": BASE, "pages": "2"}, "takes no pages"),
        ("txt", {"base_url": BASE}, "only iiif"),
    ],
)
def test_addresses_are_checked(format, options, message):
    with pytest.raises(UsageError, match=message):
        ExportOptions.checked(format, **options)


def test_headings_nest_and_hold_their_pages():
    def outline(item):
        if item["type"] == "Canvas":
            return int(item["id"].split("/")[-2])
        return [item["label"]["none"][0], *map(outline, item["items"])]

    heading = Block("heading", "Lights", BOX, level=1)
    lower, next_one = replace(heading, text="Oil\nand wicks", level=2), replace(heading, text="Buoys")
    manifest = manifest_of(Content(), Content((heading,)), Content(), Content((lower, next_one)), Content())
    assert list(map(outline, manifest["structures"])) == [["Lights", 2, 3, ["Oil and wicks", 4]], ["Buoys", 4, 5]]


def test_the_direction_follows_most_pages_unless_the_catalogue_gives_it():
    hebrew, latin = Content(script="Hebr"), Content(script="Latn")
    assert manifest_of(latin, hebrew, hebrew, Content())["viewingDirection"] == "right-to-left"
    assert manifest_of(latin, latin, hebrew)["viewingDirection"] == "left-to-right"
    assert manifest_of(latin, **{"Viewing direction": "Right-to-left"})["viewingDirection"] == "right-to-left"


def test_the_catalogue_gives_the_label_the_metadata_and_the_rights():
    manifest = manifest_of(Content(), Title="Keeper's log", licence="https://creativecommons.org/licenses/by/4.0/")
    assert manifest["label"] == {"none": ["Keeper's log"]}
    assert [one["value"]["none"][0] for one in manifest["metadata"]][:2] == ["MS 7", "Keeper's log"]
    assert manifest["rights"] == "http://creativecommons.org/licenses/by/4.0/"
    assert manifest_of(Content(), rights="Ask first")["requiredStatement"]["value"] == {"none": ["Ask first"]}


@pytest.mark.parametrize("text", ['<img src="x">', "</b><!-- a", "<<b>>", "&lt;b&gt; &#60; &copy", "1 < 2 & AT&T"])
def test_text_reads_the_same_as_html(text):
    parts, parser = [], HTMLParser()
    parser.handle_data = parts.append
    parser.feed(inert(text))
    parser.close()
    assert "".join(parts) == inert(text) and inert(text).replace(WORD_JOINER, "") == text


def test_a_canvas_has_its_scans_pixels_within_a_limit():
    assert Size.of(PageFacts(612, 792, image=SourceImage(2550, 3300, 300))) == (2550, 3300)
    assert Size.of(PageFacts(612, 792, image=SourceImage(1700, 1100, 200, "fax.tif"))) == (1700, 2200)
    assert max(Size.of(PageFacts(2, 3))) == 2048
    width, height = Size.of(PageFacts(14_400, 14_400))
    assert width * height == MAX_PIXELS
