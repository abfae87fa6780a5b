import io

import pymupdf
import pytest
from lxml import etree
from PIL import Image, ImageOps

from pipelines.documents.pdf import image_pages
from pipelines.layout.boxes import map_boxes, turn_back
from pipelines.layout.writing import is_right_to_left
from pipelines.model.page import Block
from pipelines.review.corrections import Edit, edited
from tests import scans
from tests.exports import row
from tests.pdfs import Pdf, prose
from tests.poppler import boxes_in, looks, needs_poppler, poppler, words_in

pytestmark = needs_poppler

WORDS = {"harbour": (0.1, 0.2, 0.3, 0.23), "master’s": (0.33, 0.2, 0.6, 0.23), "ledger": (0.63, 0.2, 0.8, 0.23)}
LINE = row(*WORDS.items())


def test_words_lie_at_their_places_however_the_page_is_turned_and_cropped(archive):
    turns = [(rotate, upright) for rotate in (0, 90, 180, 270) for upright in (0, 90, 180, 270)]
    pdf = Pdf()
    for number, (rotate, _) in enumerate(turns):
        (pdf.new_page() if number else pdf).operators("0 0 90 90 re f 2 0 0 2 30 40 cm")  # Left unbalanced.
        pdf.file.xref_set_key(pdf.page.xref, "MediaBox", "[-20 10 600 800]")
        pdf.file.xref_set_key(pdf.page.xref, "CropBox", "[30 50 560 700]")
        pdf.file.xref_set_key(pdf.page.xref, "Rotate", str(rotate))
    source = pdf.save(archive.sources / "turned.pdf")
    doc_id = archive.add(source)
    for page, (_, upright) in enumerate(turns, 1):
        archive.read(doc_id, page, *map_boxes([LINE], lambda box, by=upright: turn_back(box, by)), rotation=upright)

    result = archive.export("pdf") / "turned.pdf"

    for page, (_, upright) in enumerate(turns, 1):
        assert boxes_in(result, page) == {w: pytest.approx(turn_back(b, upright), abs=0.002) for w, b in WORDS.items()}
    assert looks(result) == looks(source)
    assert result.read_bytes().startswith(source.read_bytes())


@pytest.mark.parametrize(
    "line",
    ["שלום עולם", "مرحبا بالعالم", "Привет नमस्ते", "𠮷野家 𐌰𐌱𐌲", "(a)\\ 😀"],
    ids=["he", "ar", "ru", "ja", "signs"],
)
@pytest.mark.parametrize("format", ["pdf", "pdfa"])
def test_any_script_is_found_in_reading_order(archive, line, format):
    boxes = [(0.2, 0.1, 0.4, 0.13), (0.42, 0.1, 0.62, 0.13)]
    words = zip(line.split(), boxes[::-1] if is_right_to_left(line) else boxes, strict=True)
    archive.read(archive.add(scans.saved(scans.paper((170, 220)), archive.sources / "scripts.png")), 1, row(*words))

    result = archive.export(format) / "scripts.pdf"

    assert words_in(result) == line.split()
    with pymupdf.open(result) as pdf:
        assert sorted(pdf[0].get_text().split()) == sorted(words_in(result))


def test_a_block_without_word_boxes_has_its_text_inside_its_box(archive):
    text = " ".join(f"word{n}" for n in range(60))
    source = scans.saved(scans.paper(), archive.sources / "page.png")
    archive.read(archive.add(source), 1, Block("paragraph", text, (0.2, 0.3, 0.8, 0.45)))

    boxes = boxes_in(archive.export("pdf") / "page.pdf", 1)

    assert list(boxes) == text.split()
    assert all(0.199 < b[0] < b[2] < 0.801 and 0.299 < b[1] < b[3] < 0.451 for b in boxes.values())


@pytest.mark.parametrize(
    ("model", "fields"), [("text-layer", {}), ("vision", {}), ("text-layer", {"corrected_by": "ann"})]
)
def test_a_sound_layer_is_not_doubled(archive, model, fields):
    pdf = Pdf().paragraph(72, 400, 400, prose(60))
    source = pdf.save(archive.sources / "typeset.pdf")
    archive.read(archive.add(source), 1, *pdf.blocks(), model=model, **fields)

    assert words_in(archive.export("pdf") / "typeset.pdf") == words_in(source)


def test_words_read_from_a_picture_join_the_layer(archive):
    pdf = Pdf().paragraph(72, 400, 400, prose(60))
    source = pdf.save(archive.sources / "typeset.pdf")
    archive.read(archive.add(source), 1, LINE, *pdf.blocks(), model="text-layer+ocr")

    assert words_in(archive.export("pdf") / "typeset.pdf") == [*WORDS, *words_in(source)]


@pytest.mark.parametrize("buried", [False, True])
def test_an_overruled_hidden_layer_is_removed_and_links_stay(archive, buried):
    pdf = Pdf().text(72, 100, "tbe harhour rnaster", render_mode=0 if buried else 3)
    pdf.image((0, 0, 612, 792), scans.note()).page.insert_link(
        {"kind": pymupdf.LINK_GOTO, "from": pymupdf.Rect(60, 80, 200, 110), "page": 0}
    )
    source = pdf.save(archive.sources / "old.pdf")
    archive.read(archive.add(source), 1, LINE, corrected_by="ann" if buried else None)

    result = archive.export("pdf") / "old.pdf"

    assert words_in(result) == list(WORDS)
    assert looks(result) == looks(source)
    with pymupdf.open(result) as copy:
        assert b"ActualText" not in copy[0].read_contents()
        assert len(copy[0].get_links()) == 1


@pytest.mark.parametrize("format", ["pdf", "pdfa"])
def test_visible_text_that_was_corrected_still_shows_but_is_not_found(archive, format):
    source = Pdf().text(72, 180, "harbor masters leger").save(archive.sources / "typo.pdf")
    archive.read(archive.add(source), 1, LINE, model="text-layer", corrected_by="ann")

    result = archive.export(format) / "typo.pdf"

    assert words_in(result) == list(WORDS)
    assert looks(result) == looks(source) or format == "pdfa"  # Which has embedded the font.


def test_a_volume_keeps_its_images_bytes_and_pixels(archive, monkeypatch):
    monkeypatch.setattr(image_pages, "HELD_BYTES", 20_000)
    (folder := archive.sources / "book").mkdir()
    grey = scans.note().resize((176, 88))
    colour = ImageOps.colorize(grey, "navy", "wheat")
    kept = [scans.saved(colour, folder / "1.jpg", "JPEG"), scans.saved(colour, folder / "2.jp2", "JPEG2000")]
    scans.saved(colour, folder / "3.png")
    scans.saved(colour.convert("P"), folder / "4.png")
    scans.saved(grey.convert("1"), folder / "5.tif", "TIFF", save_all=True, append_images=[grey], dpi=(300, 300))
    doc_id = archive.add(folder)
    for page in range(1, 7):
        archive.read(doc_id, page, LINE)

    result = archive.export("pdf") / "book.pdf"

    assert all(path.read_bytes() in result.read_bytes() for path in kept)
    assert words_in(result) == list(WORDS) * 6
    with pymupdf.open(result) as pdf:
        for page, image in enumerate([colour, colour.convert("P"), grey.convert("1"), grey], 2):
            stored = Image.open(io.BytesIO(pdf.extract_image(pdf[page].get_images()[0][0])["image"]))
            assert stored.convert("RGB").tobytes() == image.convert("RGB").tobytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_shown_as_its_camera_meant(archive, orientation):
    image, exif = Image.new("L", (80, 40), 255), Image.Exif()
    image.paste(0, (0, 0, 40, 20))
    exif[0x112] = orientation
    source = scans.saved(image, archive.sources / "photo.jpg", "JPEG", exif=exif)
    archive.add(source)

    shown = Image.open(io.BytesIO(looks(archive.export("pdf") / "photo.pdf")))

    assert scans.ink_box(shown) == pytest.approx(scans.ink_box(ImageOps.exif_transpose(Image.open(source))), abs=0.04)


def test_an_excerpt_of_a_locked_file_stays_locked_and_names_its_unread_pages(archive):
    pdf = Pdf().text(72, 72, "secret")
    for _ in range(39):
        pdf.new_page()
    doc_id = archive.add(pdf.save(archive.sources / "locked.pdf", "sesame", "owner"), ["sesame"])
    for page in (32, 33):
        archive.read(doc_id, page, LINE)

    archive.export("pdf")
    assert "--password" in archive.problems[0].cause
    result = archive.export("pdf", passwords=["sesame"], pages="32-34") / "locked.pdf"

    assert words_in(result, "-upw", "sesame") == list(WORDS) * 2
    assert b"PeciaPagesNotRead:34" in poppler("pdfinfo", "-custom", "-upw", "sesame", result).replace(b" ", b"")
    with pymupdf.open(result) as copy:
        assert copy.needs_pass and copy.authenticate("sesame")
        assert copy.page_count == 3


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("read", ["prisoner Richmond", "prisonerat Richmond", "prisoner Richrnond"])
def test_corrected_words_keep_their_spaces_however_little_room_they_have(archive, read, rotation):
    old = row(*zip(read.split(), [(0.1, 0.2, 0.2, 0.23), (0.204, 0.2, 0.32, 0.23)], strict=True))
    turned = map_boxes([old], lambda box: turn_back(box, rotation))
    blocks = edited(turned, [Edit(0, text="prisoner at Richmond")], rotation)
    doc_id = archive.add(scans.saved(scans.paper(), archive.sources / "letter.png"))
    archive.read(doc_id, 1, *blocks, rotation=rotation, corrected_by="ann")

    assert words_in(archive.export("pdf") / "letter.pdf") == ["prisoner", "at", "Richmond"]


def test_a_word_that_was_given_its_neighbours_box_keeps_its_spaces(archive):
    first, second = (0.1, 0.2, 0.2, 0.23), (0.21, 0.2, 0.32, 0.23)
    line = row(("prisoner", first), ("at", first), ("Richmond", second))
    archive.read(archive.add(scans.saved(scans.paper(), archive.sources / "letter.png")), 1, line)

    result = archive.export("pdf") / "letter.pdf"

    assert words_in(result) == ["prisoner", "at", "Richmond"]
    left, _, right, _ = boxes_in(result, 1)["prisoner"]
    assert first[0] - 0.001 < left < 0.15 < right < first[2]


def test_a_correction_of_spaces_alone_overrules_the_pages_own_text(archive):
    pdf = Pdf().text(72, 180, "a prisonerat Richmond")
    blocks = edited(pdf.blocks(), [Edit(0, text="a prisoner at Richmond")])
    archive.read(archive.add(pdf.save(archive.sources / "typo.pdf")), 1, *blocks, corrected_by="ann")

    assert words_in(archive.export("pdf") / "typo.pdf") == ["a", "prisoner", "at", "Richmond"]


OLD_XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description r:about="uuid:1" xmlns:d="http://purl.org/dc/elements/1.1/" xmlns:id="http://www.aiim.org/pdfa/ns/id/"
id:part="1" d:source="Microfilm"><id:conformance>B</id:conformance><d:title>Untitled</d:title></r:Description>
</r:RDF></x:xmpmeta>"""


@pytest.mark.parametrize("packet", [OLD_XMP, "<broken", ""], ids=["sound", "broken", "none"])
def test_the_catalogues_title_and_identifier_are_appended(archive, packet):
    pdf = Pdf().text(72, 72, "log")
    pdf.file.set_xml_metadata(packet)
    source = pdf.save(archive.sources / "log.pdf")
    archive.read(archive.add(source, identifier="MS 7/2", fields={"Title": "Fog <&> bells"}), 1, model="text-layer")

    result = archive.export("pdf") / "log.pdf"

    assert result.read_bytes().startswith(source.read_bytes())
    properties = " ".join(poppler("pdfinfo", "-custom", result).decode().split())
    assert "Title: Fog <&> bells" in properties and "Identifier: MS 7/2" in properties
    xmp = etree.fromstring(poppler("pdfinfo", "-meta", result))
    assert ["".join(title.itertext()) for title in xmp.iter("{*}title")] == ["Fog <&> bells"]
    assert xmp.findtext(".//{*}identifier") == "MS 7/2"
    assert (b"Microfilm" in etree.tostring(xmp)) == (packet == OLD_XMP)


@pytest.mark.parametrize("gains_text", [False, True])
def test_a_source_is_said_to_be_pdfa_only_while_it_is_unchanged(archive, gains_text):
    pdf = Pdf()
    pdf.file.set_xml_metadata(OLD_XMP)
    doc_id = archive.add(pdf.save(archive.sources / "claim.pdf"))
    archive.read(doc_id, 1, LINE, model="ocr" if gains_text else "text-layer")

    xmp = poppler("pdfinfo", "-meta", archive.export("pdf") / "claim.pdf")

    assert (b"id:part" in xmp, b"id:conformance" in xmp) == (not gains_text, not gains_text)
