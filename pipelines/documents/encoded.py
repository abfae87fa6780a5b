"""An image file's page in an encoding that PDF has: the file's own where possible, and otherwise a lossless one."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageChops

from pipelines.documents.base import Document
from pipelines.model.page import PageFacts

_CHANNELS = {"1": 1, "L": 1, "RGB": 3, "CMYK": 4}
PROFILE_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}  # As an ICC profile's header names them, from byte 16.
_PNG_SIGNATURE_BYTES, _PNG_DEPTH_AT = 8, 24


class EncodedImage(NamedTuple):
    format: str  # JPEG, JPEG2000, or PNG, of which `data` is only the compressed rows.
    data: bytes
    size_px: tuple[int, int]  # As stored.
    size_pt: tuple[float, float]  # As shown.
    channels: int
    bits: int
    orientation: int  # As in EXIF.
    inverted: bool
    profile: bytes | None


def encoded_image(document: Document, page: int, path: Path) -> EncodedImage:
    """`document` is the file at `path`, open."""
    facts = document.facts(page)
    assert facts.image
    with Image.open(path) as image:
        profile = image.info.get("icc_profile")
        if _fits(image):
            return _encoded(image, path.read_bytes(), facts, profile)
    dpi = 72 * max(facts.image.width_px / facts.width_pt, facts.image.height_px / facts.height_pt)
    data = io.BytesIO()
    in_fewest_bits(document.render(page, dpi, max_pixels=1 << 31)).save(data, "PNG", compress_level=3, exif=b"")
    with Image.open(data) as image:
        return _encoded(image, data.getvalue(), facts, profile)


def _fits(image: Image.Image) -> bool:
    match image.format:
        case "JPEG" | "MPO":
            return image.mode in _CHANNELS
        case "JPEG2000":
            return getattr(image, "codec", None) == "jp2" and image.mode in ("L", "RGB")
        case "PNG":
            return image.mode in _CHANNELS and not image.info.get("interlace") and not image.has_transparency_data
    return False


def _encoded(image: Image.Image, data: bytes, facts: PageFacts, profile: bytes | None) -> EncodedImage:
    channels, png = _CHANNELS[image.mode], image.format == "PNG"
    return EncodedImage(
        format="JPEG" if image.format == "MPO" else str(image.format),
        data=b"".join(png_rows(data)) if png else data,
        size_px=image.size,
        size_pt=(facts.width_pt, facts.height_pt),
        channels=channels,
        bits=data[_PNG_DEPTH_AT] if png else 8,
        orientation=Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1),
        inverted=image.mode == "CMYK" and "adobe" in image.info,
        profile=profile if profile and profile[16:20] == PROFILE_SPACES[channels] else None,
    )


def png_rows(data: bytes) -> Iterator[bytes]:
    position = _PNG_SIGNATURE_BYTES
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == b"IDAT":
            yield data[position + 8 : position + 8 + length]
        position += length + 12  # With its length, kind and checksum.


def in_fewest_bits(image: Image.Image) -> Image.Image:
    """A rendering is always in colour, though most scans are not."""
    red, *others = image.split()
    if any(ImageChops.difference(red, other).getbbox() for other in others):
        return image
    return red if any(red.histogram()[1:-1]) else red.convert("1")
