"""Makes a small archive about an invented harbour: python examples/archive.py FOLDER

It has born-digital pages, a table, and a scan that has no text layer.
"""

import io
import sys
from pathlib import Path

import pymupdf
from PIL import Image, ImageFilter

STYLE = """
* { font-family: serif; font-size: 12pt; } h1 { font-size: 20pt; } h2 { font-size: 15pt; }
table { border-collapse: collapse; width: 100%; } td, th { border: 1px solid black; padding: 5px 14px; }
"""

REPORT = [
    """<h1>Skerrow Harbour Trust: Report for 1911</h1>
    <p>The trustees lay before the ratepayers their account of the year. Trade was brisk until the autumn,
    when three gales in as many weeks kept the herring fleet at its moorings.</p>
    <h2>Works</h2>
    <p>The north breakwater was lengthened by 140 feet, in granite from the quarry at Ardle Point.
    The inner basin was dredged to a depth of eleven feet at low water.</p>
    <p>A steam crane now stands on the coal quay. It lifts five tons, and has halved the time that a collier
    spends in port.</p>""",
    """<h2>Landings</h2>
    <p>Table 1. Cargo landed in 1910 and 1911, in tons</p>
    <table><tr><th>Cargo</th><th>1910</th><th>1911</th></tr>
    <tr><td>Coal</td><td>8,120</td><td>9,475</td></tr>
    <tr><td>Herring</td><td>3,904</td><td>2,688</td></tr>
    <tr><td>Salt</td><td>610</td><td>455</td></tr>
    <tr><td>Timber</td><td>1,260</td><td>1,730</td></tr></table>
    <p>The fall in salt follows the fall in herring, as the curers bought only what they could use.</p>""",
]

BYLAWS = [
    """<h1>Bylaws of Skerrow Harbour</h1>
    <ol><li>No vessel shall exceed four knots within the pier heads.</li>
    <li>Ballast shall be landed on the east quay, and never cast into the basin.</li>
    <li>Dues are payable at the harbour office within two days of arrival.</li></ol>"""
]

LOG = [
    """<h1>Skerrow Light: Keeper's Log</h1>
    <p>14 November 1911. Wind south-west, rising to a whole gale by dusk. The lamp was lit at ten past four.</p>
    <p>15 November 1911. A heavy sea broke two panes of the lantern in the night.
    The fog bell was rung by hand for nine hours because its clockwork had seized.</p>
    <p>16 November 1911. Calm and clear. The tender brought new glass and forty gallons of paraffin.</p>"""
]


def typeset(pages: list[str]) -> pymupdf.Document:
    document = pymupdf.open()
    for html in pages:
        page = document.new_page()
        page.insert_htmlbox(pymupdf.Rect(64, 72, 531, 770), html, css=STYLE)
    return document


def scanned(document: pymupdf.Document) -> pymupdf.Document:
    """Only pictures of the pages: a little crooked, soft and grey."""
    scan = pymupdf.open()
    for page in document.pages():
        image = page.get_pixmap(dpi=200, colorspace=pymupdf.csGRAY).pil_image()
        image = image.rotate(0.6, Image.Resampling.BICUBIC, fillcolor=255).filter(ImageFilter.GaussianBlur(0.6))
        jpeg = io.BytesIO()
        image.point(lambda shade: 30 + shade * 0.8).save(jpeg, "JPEG", quality=70)
        scan.new_page().insert_image(page.rect, stream=jpeg.getvalue())
    return scan


def make_archive(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    documents = {"report-1911": typeset(REPORT), "bylaws": typeset(BYLAWS), "keepers-log": scanned(typeset(LOG))}
    for name, document in documents.items():
        document.subset_fonts()
        document.save(folder / f"{name}.pdf", garbage=3, deflate=True, no_new_id=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    make_archive(Path(sys.argv[1]))
