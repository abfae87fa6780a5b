"""Server-sent events, each with one line of data."""

from collections.abc import Iterable, Iterator
from itertools import chain


def event_bytes(name: str, data: bytes) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), data)


def read_events(chunks: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    """Names and data. It works on bytes, since text would also be split at Unicode's line separators."""
    name, rest = "", b""
    for chunk in chain(chunks, [b"\n"]):
        *lines, rest = (rest + chunk).split(b"\n")
        for field, _, value in (line.partition(b":") for line in lines):
            if field == b"event":
                name = value.strip().decode(errors="replace")
            elif field == b"data" and value.strip():
                yield name, value.strip()
                name = ""
