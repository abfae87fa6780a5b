"""One export holds all that PDF/A forbids, since veraPDF takes seconds to start."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pymupdf
import pytest
from lxml import etree
from PIL import Image, ImageChops, ImageCms, ImageOps

from pipelines.documents.pdf.archival import conversion
from pipelines.documents.pdf.objects import add_encoded_stream, add_stream
from tests import scans
from tests.exports import Archive, files_in, row
from tests.pdfs import Pdf, prose
from tests.poppler import boxes_in, needs_poppler, poppler, words_in

pytestmark = needs_poppler

WORDS = {"harbour": (0.1, 0.2, 0.3, 0.23), "ledger": (0.33, 0.2, 0.6, 0.23)}
FIELDS = {
    "Title": "Fog <&> bells \x07",
    "Date": "c. 1850",
    "Creator": "Émile",
    "Shelf mark №": "]]> 7",
    "Rights": "CC0",
}
TEXT = "BT /helv 40 Tf 100 500 Td (Beacon) Tj ET"
RAMP = "<</FunctionType 2/Domain[0 1]/C0[1 0 0]/C1[0 0 1]/N 1>>"
SHADING = f"<</ShadingType 2/ColorSpace/DeviceRGB/Coords[100 0 300 0]/Function{RAMP}>>"
GREY = scans.note().resize((176, 88))
COLOUR = ImageOps.colorize(GREY, "navy", "wheat")
JPEG = scans.encoded(COLOUR, "JPEG")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
IMAGES = {
    "colour.jpg": (COLOUR, "JPEG", {}),
    "cmyk.jpg": (COLOUR.convert("CMYK"), "JPEG", {}),
    "profiled.jpg": (COLOUR, "JPEG", {"icc_profile": PROFILE}),
    "link-profile.jpg": (COLOUR, "JPEG", {"icc_profile": PROFILE[:12] + b"link" + PROFILE[16:]}),
    "wavelets.jp2": (COLOUR, "JPEG2000", {}),
    "clear.jp2": (COLOUR.convert("RGBA"), "JPEG2000", {}),
    "deep.png": (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), "PNG", {}),
    "palette.png": (COLOUR.convert("P"), "PNG", {}),
    "fax.tif": (GREY.convert("1"), "TIFF", {"compression": "group4"}),
    "alpha.tif": (COLOUR.convert("RGBA"), "TIFF", {"compression": "tiff_lzw", "icc_profile": PROFILE}),
    "inks.tif": (COLOUR.convert("CMYK"), "TIFF", {}),
}


def drawn(content: str, **resources) -> Pdf:
    """Each resource is the source of a dictionary, or a function that makes that from the file."""
    pdf = Pdf().operators(content)
    holder = int(pdf.file.xref_get_key(pdf.page.xref, "Resources")[1].split()[0])
    for kind, entries in resources.items():
        pdf.file.xref_set_key(holder, kind, entries if isinstance(entries, str) else entries(pdf.file))
    return pdf


def with_image(data: bytes, entries: str, encoding: str) -> Pdf:
    def images(file):
        return f"<</I {add_encoded_stream(file, data, f'/Subtype/Image{entries}', encoding)} 0 R>>"

    return drawn("0 0 1 rg 300 0 0 200 100 400 cm /I Do", XObject=images)


def blended_jpeg(file) -> str:
    """As a word processor stores a picture with transparency, and packed twice."""
    image = "/Subtype/Image/Width 176/Height 88/BitsPerComponent 8"
    mask = add_stream(file, b"\xff" * 176 * 44 + bytes(176 * 44), f"{image}/ColorSpace/DeviceGray/Matte[0 0 0]")
    xref = add_stream(file, JPEG.hex().encode(), f"{image}/ColorSpace/DeviceRGB/SMask {mask} 0 R", compress=False)
    file.xref_set_key(xref, "Filter", "[/ASCIIHexDecode/DCTDecode]")
    return f"<</I {xref} 0 R>>"


def soft_mask(file) -> str:
    entries = (
        f"/Subtype/Form/BBox[0 0 612 792]/Group<</S/Transparency/CS/DeviceRGB>>/Resources<</Shading<</S{SHADING}>>>>"
    )
    return f"<</M<</SMask<</S/Luminosity/G {add_stream(file, b'/S sh', entries)} 0 R>>>>>>"


def tiles(file) -> str:
    entries = "/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 20 20]/XStep 20/YStep 20/Matrix[2 0 0 2 5 5]"
    return f"<</T {add_stream(file, b'1 0 0 rg 0 0 10 10 re f', f'{entries}/Resources<<>>')} 0 R>>"


def type3(file) -> str:
    glyph = add_stream(file, b"10 0 0 0 8 8 d1 0 0 m 8 0 l 4 8 l f")
    return (
        f"<</T<</Type/Font/Subtype/Type3/FontBBox[0 0 8 8]/FontMatrix[.1 0 0 .1 0 0]/CharProcs<</a {glyph} 0 R>>"
        "/Encoding<</Differences[97/a]>>/FirstChar 97/LastChar 97/Widths[10]>>>>"
    )


def interactive() -> Pdf:
    pdf = Pdf().text(72, 72, "Chapter one").field((72, 100, 300, 120), "Ann Lee").field((72, 130, 90, 148), True)
    pdf.page.add_text_annot((400, 100), "Is this right?")
    pdf.page.add_highlight_annot(pymupdf.Rect(70, 60, 130, 76))
    pdf.page.insert_text((72, 300), "Draft", oc=pdf.file.add_ocg("Drafts", on=False))
    pdf.text(72, 400, "classified").shade((60, 380, 200, 410), 0).new_page().text(72, 72, "Chapter two")
    for top, link in enumerate(
        [
            {"kind": pymupdf.LINK_GOTO, "page": 0, "to": pymupdf.Point(0, 300)},
            {"kind": pymupdf.LINK_URI, "uri": "https://example.org/log"},
            {"kind": pymupdf.LINK_URI, "uri": "javascript:ring()"},
            {"kind": pymupdf.LINK_LAUNCH, "file": "bell.exe"},
        ]
    ):
        pdf.page.insert_link({"from": pymupdf.Rect(72, 200 + 20 * top, 200, 215 + 20 * top), **link})
    pdf.file.set_toc([[1, "One", 1], [2, "Twø", 2], [1, "End", 2]])
    pdf.file.set_page_labels([{"startpage": 0, "style": "r", "firstpagenum": 4}])
    pdf.file.set_metadata({"title": "Untitled", "subject": "Lights"})
    pdf.file.embfile_add("notes.txt", b"notes")
    pdf.file.xref_set_key(pdf.file.pdf_catalog(), "OpenAction", "<</S/JavaScript/JS(ring\\(\\))>>")
    return pdf


def turned() -> Pdf:
    pdf = Pdf().paragraph(100, 200, 300, prose(40))
    pdf.file.xref_set_key(pdf.page.xref, "CropBox", "[30 50 560 700]")
    pdf.file.xref_set_key(pdf.page.xref, "Rotate", "90")
    return pdf


def pdfs() -> dict[str, Pdf]:
    spot = "<</FunctionType 2/Domain[0 1]/C0[0 0 0 0]/C1[0 1 1 0]/N 1>>"
    clips = "".join(f"q 0 0 m {900 + n} 0 l 0 1200 l W n " for n in range(40))
    raw = scans.encoded(COLOUR, "JPEG2000", no_jp2=True)
    translucent = COLOUR.copy()
    translucent.putalpha(Image.linear_gradient("L").resize(COLOUR.size))
    return {
        "unembedded": Pdf().paragraph(72, 100, 400, prose(80)).text(72, 300, "Serif", font="tiro"),
        "scripts": Pdf().html((72, 72, 500, 300), "<p>office Привет 灯台</p><p>שלום עולם</p>"),
        "vertical": drawn(
            "BT /V 20 Tf 300 700 Td <706f53f05b88> Tj ET",
            Font="<</V<</Type/Font/Subtype/Type0/BaseFont/Mincho/Encoding/UniJIS-UTF16-V/DescendantFonts[<</Type/Font"
            "/Subtype/CIDFontType0/BaseFont/Mincho/FontDescriptor<</Type/FontDescriptor/FontName/Mincho/Flags 4>>"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 4>>>>]>>>>",
        ),
        "type3": drawn("1 0 0 rg BT /T 40 Tf 100 500 Td (aaa) Tj ET", Font=type3),
        "outlined": drawn(f"1 0 0 RG 2 Tr {TEXT} [6 3] 0 d 4 w 50 50 m 300 90 l S"),
        "inks": drawn(
            f"/S cs 1 scn 50 50 200 200 re f 1 0 0 0 k {TEXT}", ColorSpace=f"<</S[/Separation/Red/DeviceCMYK{spot}]>>"
        ),
        "blended": drawn(f"{TEXT} /G gs 0 1 0 rg 50 450 200 200 re f", ExtGState="<</G<</ca .5/BM/Multiply>>>>"),
        "masked": drawn("/M gs 100 100 200 200 re f", ExtGState=soft_mask),
        "tiled": drawn(
            "/Pattern cs /T scn 100 100 300 300 re f /Pattern CS /T SCN 30 w 50 600 m 500 600 l S", Pattern=tiles
        ),
        "shaded": drawn(
            f"/Pattern cs /S scn 100 100 200 200 re f {TEXT}", Pattern=f"<</S<</PatternType 2/Shading{SHADING}>>>>"
        ),
        "lzw": with_image(
            bytes.fromhex("800B6050220C0C8501"),
            "/Width 5/Height 2/BitsPerComponent 8/ColorSpace/DeviceGray",
            "LZWDecode",
        ),
        "stencil": with_image(b"f0 0f>", "/Width 8/Height 2/ImageMask true", "ASCIIHexDecode"),
        "codestream": with_image(raw, "/Width 176/Height 88/Interpolate true", "JPXDecode"),
        "translucent": Pdf().shade((72, 72, 200, 300), 0.3).image((72, 72, 424, 248), translucent),
        "matte": drawn("300 0 0 200 100 400 cm /I Do", XObject=blended_jpeg),
        "inline": drawn("200 0 0 200 100 100 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 20c0> EI"),
        "faulty": drawn(f"bogus 1e40 w /Absent gs /Absent Do {'q ' * 40} {TEXT}"),
        "clipped": drawn(clips + TEXT),
        "nested": drawn(clips + TEXT + " Q 9 9 9 9 re f" * 40),
        "poster": Pdf(20_000, 9000).text(2000, 3000, "Poster", 900),
        "speck": Pdf(2, 2).shade((0, 0, 1, 1), 0),
        "turned": turned(),
        "interactive": interactive(),
    }


PDFS = list(pdfs())
MENDED = {"vertical": ["灯台守"], "faulty": ["Beacon"]}  # Poppler cannot show their sources as they were meant.


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    archive = Archive(tmp_path_factory.mktemp("pdfa"))
    with archive.writer:
        for name, (image, format, options) in IMAGES.items():
            archive.read(
                archive.add(scans.saved(image, archive.sources / name, format, **options)), 1, row(*WORDS.items())
            )
        for name, pdf in pdfs().items():
            doc_id = archive.add(
                pdf.save(archive.sources / f"{name}.pdf"), identifier=name, language="en", fields=FIELDS
            )
            archive.read(doc_id, 1, model="text-layer")
        locked = Pdf().text(72, 72, "Sesame").save(archive.sources / "locked.pdf", "sesame", "owner")
        archive.add(locked, ["sesame"], fields={"date": "1850-02", "subject": "Bells", "abstract": "long " * 9000})
        plain = archive.export("pdf", passwords=["sesame"])
        return archive.export("pdfa", passwords=["sesame"]), plain, archive


def picture(path, *options) -> Image.Image:
    return Image.open(io.BytesIO(poppler("pdftoppm", *options, "-cropbox", "-scale-to", 400, "-l", 1, path)))


def property_of(path, name) -> str:
    with pymupdf.open(path) as pdf:
        return pdf.xref_get_key(-1, f"Info/{name}")[1]


@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs verapdf")
def test_every_file_passes_verapdf(exported):
    files = sorted(exported[0].iterdir())
    report = subprocess.run(["verapdf", "--format", "text", "-v", *files], capture_output=True, text=True).stdout
    assert len(files) == len(IMAGES) + len(PDFS) + 1
    assert sorted(report.splitlines()) == [f"PASS {file} 2b" for file in files]


@pytest.mark.parametrize("name", sorted({*PDFS, *(Path(name).stem for name in IMAGES)} - MENDED.keys()))
def test_pages_look_and_read_as_in_the_searchable_pdf(exported, name):
    result, plain = (folder / f"{name}.pdf" for folder in exported[:2])
    expected = picture(plain, "-q")
    difference = ImageChops.difference(expected.reduce(10), picture(result).resize(expected.size).reduce(10))
    assert np.max(difference) < 40
    assert words_in(result) == words_in(plain)
    assert property_of(result, "PeciaPagesAsImages") == ("1" if name == "nested" else "null")


@pytest.mark.parametrize("name", MENDED)
def test_a_missing_font_or_faulty_content_is_mended(exported, name):
    result = exported[0] / f"{name}.pdf"
    assert words_in(result) == MENDED[name]
    assert property_of(result, "PeciaPagesAsImages") == "null"


def test_scans_keep_their_bytes_and_their_words_places(exported):
    folder, _, archive = exported
    assert JPEG in (folder / "matte.pdf").read_bytes()
    for name in ("colour.jpg", "cmyk.jpg", "profiled.jpg", "wavelets.jp2"):
        result = folder / f"{Path(name).stem}.pdf"
        assert (archive.sources / name).read_bytes() in result.read_bytes()
        assert boxes_in(result, 1) == {word: pytest.approx(box, abs=0.002) for word, box in WORDS.items()}


def test_the_catalogue_is_in_the_xmp(exported):
    xmp = etree.fromstring(poppler("pdfinfo", "-meta", exported[0] / "interactive.pdf"))
    elements = {
        etree.QName(one).localname: "".join(one.itertext()) for one in xmp.iter("{http://purl.org/dc/elements/1.1/}*")
    }
    title = "Fog <&> bells \ufffd"
    assert elements == {
        "title": title,
        "identifier": "interactive",
        "language": "en",
        "creator": "Émile",
        "rights": "CC0",
        "description": "Lights",
    }
    assert {name.text: value.text for name, value in xmp.find(".//{*}Catalogue/{*}Bag")} == FIELDS | {"Title": title}
    assert xmp.findtext(".//{*}PagesNotRead") == "2"


def test_what_a_person_uses_stays_and_what_is_hidden_or_runs_goes(exported):
    folder, _, archive = exported
    with pymupdf.open(folder / "interactive.pdf") as pdf:
        assert pdf.get_toc() == [[1, "One", 1], [2, "Twø", 2], [1, "End", 2]]
        assert [page.get_label() for page in pdf] == ["iv", "v"]
        inner, outer = pdf[1].get_links()
        assert (inner["page"], inner["to"].y, outer["uri"]) == (0, 300, "https://example.org/log")
        assert outer["from"] == pymupdf.Rect(72, 220, 200, 235)
        assert [note.info["content"] for note in pdf[0].annots()] == ["Comment: Is this right?"]
        text = pdf[0].get_text()
        assert "Ann Lee" in text and "Draft" not in text and "classified" not in text
    assert b"JavaScript" not in (folder / "interactive.pdf").read_bytes()
    assert archive.problems == [("interactive.pdf", "its PDF/A lacks the attached files: notes.txt")]


def test_a_page_that_comes_out_differently_becomes_an_image_with_its_text(archive):
    def inverted(file):
        mask = add_stream(file, b"1 g 0 0 300 792 re f", "/Subtype/Form/BBox[0 0 612 792]/Group<</S/Transparency>>")
        return f"<</M<</SMask<</S/Luminosity/G {mask} 0 R/TR<</FunctionType 2/Domain[0 1]/C0[1]/C1[0]/N 1>>>>>>>>"

    archive.add(drawn(f"{TEXT} /M gs 100 100 400 200 re f", ExtGState=inverted).save(archive.sources / "odd.pdf"))

    result = archive.export("pdfa") / "odd.pdf"

    assert property_of(result, "PeciaPagesAsImages") == "1"
    assert words_in(result) == ["Beacon"]
    lower_half = picture(result).crop((0, 200, 309, 400))
    assert scans.ink_box(lower_half)[::2] == pytest.approx((300 / 612, 500 / 612), abs=0.01)


def test_an_excerpt_is_drawn_a_few_pages_at_a_time(archive, monkeypatch):
    monkeypatch.setattr(conversion, "PAGES_A_STEP", 2)
    pdf = Pdf()
    for number in range(2, 8):
        pdf.new_page().text(72, 72, f"leaf{number}")
    archive.add(pdf.save(archive.sources / "book.pdf"))

    result = archive.export("pdfa", pages="3-7") / "book.pdf"

    assert words_in(result) == [f"leaf{number}" for number in range(3, 8)]


@pytest.mark.parametrize(("kind", "cause"), [("portfolio", "it is a portfolio"), ("ribbon", "too long and narrow")])
def test_a_file_that_cannot_conform_is_named_and_not_written(archive, kind, cause):
    pdf = Pdf(20_000, 2) if kind == "ribbon" else Pdf()
    if kind == "portfolio":
        pdf.file.embfile_add("notes.txt", b"notes")
        pdf.file.xref_set_key(pdf.file.pdf_catalog(), "Collection", "<</View/D>>")
    archive.add(pdf.save(archive.sources / "odd.pdf"))

    assert files_in(archive.export("pdfa")) == []
    ((document, reason),) = archive.problems
    assert document == "odd.pdf" and "cannot be made PDF/A" in reason and cause in reason
