"""Tells what a file is from its first bytes or, failing those, from its name."""

import os
from typing import Literal

Kind = Literal["pdf", "image"]

HEAD_BYTES = 1024  # Viewers accept a PDF whose header lies anywhere in this many.

IMAGE_SUFFIXES = {".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".j2k", ".jpx", ".png"}
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # The last two are BigTIFF.
_IMAGE_SIGNATURES = (
    *TIFF_SIGNATURES,
    b"\xff\xd8\xff",  # JPEG
    b"\x89PNG\r\n\x1a\n",
    b"\0\0\0\x0cjP  \r\n\x87\n",  # JPEG 2000 in its container
    b"\xff\x4f\xff\x51",  # A bare JPEG 2000 code stream
)


def kind_by_name(name: str) -> Kind | None:
    suffix = os.path.splitext(name)[1].lower()
    return "pdf" if suffix == ".pdf" else "image" if suffix in IMAGE_SUFFIXES else None


def sniff(head: bytes) -> Kind | None:
    # Images come first, because their metadata may mention the PDF that they were made from.
    if head.startswith(_IMAGE_SIGNATURES):
        return "image"
    return "pdf" if b"%PDF-" in head[:HEAD_BYTES] else None
