"""Pages made of encoded images, which go into the PDF as they are."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pymupdf

from pipelines.documents.encoded import EncodedImage
from pipelines.documents.pdf.objects import add_encoded_stream, add_stream, extended, numbers, set_contents

HELD_BYTES = 64 << 20  # Of images, before they are written out.
SPACES = {1: "/DeviceGray", 3: "/DeviceRGB", 4: "/DeviceCMYK"}
FILTERS = {"JPEG": "DCTDecode", "JPEG2000": "JPXDecode", "PNG": "FlateDecode"}
# For each EXIF orientation, how the stored image lies in the unit square.
PLACEMENTS = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}


def add_image_pages(path: Path, images: Iterable[EncodedImage | str]) -> None:
    """In place of an image that cannot be had comes a page that says why, so that the others keep their numbers."""
    waiting = iter(images)
    for first in waiting:
        with extended(path) as pdf:
            held = 0
            for image in chain([first], waiting):
                if isinstance(image, str):
                    pdf.new_page().insert_textbox((72, 72, 520, 720), image)
                    continue
                _add_page(pdf, image)
                if (held := held + len(image.data)) > HELD_BYTES:
                    break


def _add_page(pdf: pymupdf.Document, image: EncodedImage) -> None:
    width, height = image.size_px
    entries = f"/Type/XObject/Subtype/Image/Width {width}/Height {height}"
    if image.format != "JPEG2000":  # Which states its own.
        entries += f"/BitsPerComponent {image.bits}/ColorSpace {_colour_space(pdf, image)}"
    if image.inverted:
        entries += "/Decode[1 0 1 0 1 0 1 0]"
    rows = f"/Predictor 15/Colors {image.channels}/BitsPerComponent {image.bits}/Columns {width}"
    xref = add_encoded_stream(pdf, image.data, entries, FILTERS[image.format], rows if image.format == "PNG" else "")
    page = pdf.new_page(width=image.size_pt[0], height=image.size_pt[1])
    pdf.xref_set_key(page.xref, "Resources", f"<</XObject<</Scan {xref} 0 R>>>>")
    scale = numbers(image.size_pt[0], 0, 0, image.size_pt[1], 0, 0)
    drawing = f"q {scale} cm {PLACEMENTS.get(image.orientation, PLACEMENTS[1])} cm /Scan Do Q"
    set_contents(pdf, page, [add_stream(pdf, drawing.encode())])


def _colour_space(pdf: pymupdf.Document, image: EncodedImage) -> str:
    device = SPACES[image.channels]
    if not image.profile:
        return device
    return f"[/ICCBased {add_stream(pdf, image.profile, f'/N {image.channels}/Alternate{device}')} 0 R]"
