"""Names for exported files: safe on every file system, and distinct even where case and accents' forms are not."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from pathvalidate import sanitize_filename

LONGEST_PART = 120  # In bytes. File systems take 255, which leaves room for an id and an ending.
DEEPEST = 8
ID_DIGITS = 12

IMAGE_ENDING = re.compile(r"\.(?:tiff?|jpe?g|png|jp2|jpx|j2[kc])$", re.IGNORECASE)
SOURCE_ENDING = re.compile(rf"\.pdf$|{IMAGE_ENDING.pattern}", re.IGNORECASE)
# No folder ends like an exported file, so the two cannot clash.
_EXPORT_ENDING = re.compile(r"\.(?=(?:md|html|json|txt|csv|xlsx|pdf|xml|hocr|jpg|png|parquet)$)", re.IGNORECASE)


def stems(titles: Mapping[str, str]) -> dict[str, str]:
    """For each document id, a relative path without an ending. Of two that clash, the later one gains its id."""
    paths = {doc_id: _parts(title) for doc_id, title in titles.items()}
    # A stem also names the folder of its document's pages, which must be no other document's folder.
    taken = {folded("/".join(parts[:depth])) for parts in paths.values() for depth in range(1, len(parts))}
    found = {}
    for doc_id, parts in paths.items():
        found[doc_id] = distinct("/".join(parts), doc_id[:ID_DIGITS], taken)
    return found


def distinct(name: str, mark: str, taken: set[str]) -> str:
    """`name`, with `mark` after it if it is among those `taken`, which it joins."""
    while folded(name) in taken:
        name = f"{name}-{mark}"
    taken.add(folded(name))
    return name


@lru_cache(maxsize=100_000)  # Every download names all the corpus's documents, at 50 µs for each part.
def safe_part(name: str) -> str:
    """The name of one file or folder. It is never hidden, and never looks like a command's option."""
    name = "".join(c if c.isprintable() or c in "\u200c\u200d" else "_" for c in unicodedata.normalize("NFC", name))
    name = name.encode()[:LONGEST_PART].decode(errors="ignore").lstrip(". -").rstrip(". ")
    return _EXPORT_ENDING.sub("_", str(sanitize_filename(name, replacement_text="_"))) or "_"


def file_stem(name: str) -> str:
    return safe_part(SOURCE_ENDING.sub("", name))


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name.upper()).casefold()


def page_name(page: int) -> str:
    return f"page-{page:04}"


def _parts(title: str) -> list[str]:
    parts = [part for part in SOURCE_ENDING.sub("", title).split("/") if part.strip(".")]
    return [safe_part(part) for part in parts[-DEEPEST:]] or ["document"]
