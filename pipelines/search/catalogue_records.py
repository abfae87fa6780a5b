"""What a document is, as far as its names, the user's catalogue and its own metadata say."""

import re
import unicodedata
from collections.abc import Sequence

from natsort import natsort_keygen, ns

from pipelines.model.source import Source
from pipelines.store.state import DocumentState

RANGE = ".."

_EXTENSION = re.compile(r"\.\w{2,4}$")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_natural = natsort_keygen(alg=ns.INT)


def fields_of(source: Source) -> dict[str, str]:
    own = {"identifier": source.identifier, "language": source.language}
    return {name: value for name, value in own.items() if value} | source.fields


def identifier_of(document: DocumentState) -> str | None:
    return next((source.identifier for source in document.sources.values() if source.identifier), None)


def title_of(document: DocumentState) -> str | None:
    """The catalogue's, or else the file's own."""
    fields = (field for source in document.sources.values() for field in source.fields.items())
    titles = (value for name, value in fields if name.casefold() in ("title", "dc:title", "dc.title") and value)
    return next(titles, document.inspection.metadata.get("title") or None)


def description_of(document: DocumentState) -> str:
    """All that it can be found by, beside its pages."""
    sources, metadata = document.sources.values(), document.inspection.metadata
    names = [_EXTENSION.sub("", source.name) for source in sources]
    listed = [value for source in sources for name, value in fields_of(source).items() if name != "language"]
    parts = [*names, *(_HUMP.sub(" ", name) for name in names), *listed, metadata.get("title"), metadata.get("author")]
    return "\n".join(dict.fromkeys(filter(None, parts)))


def has_value(value: str, wanted: str | Sequence[str]) -> bool:
    """Any of those wanted, in any case. One may be a range, such as 1880..1890, whose ends are included."""
    value = caseless(value)
    for one in map(caseless, [wanted] if isinstance(wanted, str) else wanted):
        least, is_range, most = (part.strip() for part in one.partition(RANGE))
        if value == one or (is_range and value and _is_within(value, least, most)):
            return True
    return False


def _is_within(value: str, least: str, most: str) -> bool:
    if all(_NUMBER.fullmatch(part) for part in (value, least or "0", most or "0")):
        return float(least or "-inf") <= float(value) <= float(most or "inf")
    key, low, high = map(_natural, (value, least, most))
    if (least or most)[:1].isdecimal() != value[0].isdecimal():  # "undated" is in no range of years.
        return False
    return bool(key >= low and (not most or key[: len(high)] <= high))  # So 1890-05-01 is not after 1890.


def caseless(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().strip()  # macOS stores accents apart from their letters.
