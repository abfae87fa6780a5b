"""Tells what a file is from its first bytes, whatever its name."""

from typing import Literal

HEAD_BYTES = 1024  # Viewers accept a PDF whose header lies anywhere in this many.

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # The last two are BigTIFF.
_IMAGE_SIGNATURES = (
    *TIFF_SIGNATURES,
    b"\xff\xd8\xff",  # JPEG
    b"\x89PNG\r\n\x1a\n",
    b"\0\0\0\x0cjP  \r\n\x87\n",  # JPEG 2000 in its container
    b"\xff\x4f\xff\x51",  # A bare JPEG 2000 code stream
)


def sniff(head: bytes) -> Literal["pdf", "image"] | None:
    # Images come first, because their metadata may mention the PDF that they were made from.
    if head.startswith(_IMAGE_SIGNATURES):
        return "image"
    return "pdf" if b"%PDF-" in head[:HEAD_BYTES] else None
