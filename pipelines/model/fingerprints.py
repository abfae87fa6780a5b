"""Eight bytes for each page, by which it is known again in a later version of its file."""

import hashlib
from collections.abc import Iterable, Sequence

SIZE = 8
UNKNOWN = bytes(SIZE)


def packed(digests: Iterable[bytes | None]) -> bytes:
    return b"".join(digest[:SIZE] if digest else UNKNOWN for digest in digests)


def unpacked(fingerprints: bytes) -> list[bytes]:
    return [fingerprints[start : start + SIZE] for start in range(0, len(fingerprints), SIZE)]


def of_images(digests: Sequence[bytes | None], file_pages: Sequence[int]) -> bytes:
    """From the SHA-256 of each image file, and the number of its frames."""
    frames = ((digest, frame) for digest, count in zip(digests, file_pages, strict=True) for frame in range(count))
    return packed(digest and hashlib.sha256(digest + frame.to_bytes(4)).digest() for digest, frame in frames)
