"""What a document is, as far as its names, the user's catalogue and its own metadata say."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from natsort import natsort_keygen, ns

from pipelines.model.source import Source
from pipelines.store.state import DocumentState

RANGE = ".."
# Dublin Core's elements, and the columns that catalogues keep them in.
DUBLIN_CORE = {
    "title": ("title", "unittitle"),
    "creator": ("creator", "author"),
    "contributor": ("contributor",),
    "publisher": ("publisher",),
    "date": ("date", "dates", "unitdate", "year"),
    "description": ("description", "abstract", "scopeandcontent"),
    "subject": ("subject", "subjects", "keywords"),
    "coverage": ("coverage",),
    "type": ("type",),
    "relation": ("relation",),
    "rights": ("rights", "licence", "license", "copyright"),
}

_EXTENSION = re.compile(r"\.\w{2,4}$")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_HEADING_NOISE = re.compile(r"^dc(?:terms)?[:._ ]|[\s_-]")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_natural = natsort_keygen(alg=ns.INT)


def fields_of(source: Source) -> dict[str, str]:
    own = {"identifier": source.identifier, "language": source.language}
    return {name: value for name, value in own.items() if value} | source.fields


def identifier_of(document: DocumentState) -> str | None:
    return next((source.identifier for source in document.sources.values() if source.identifier), None)


def title_of(document: DocumentState) -> str | None:
    """The catalogue's, or else the file's own."""
    titles = (dublin_core(source.fields).get("title") for source in document.sources.values())
    return next(filter(None, titles), document.inspection.metadata.get("title") or None)


def dublin_core(fields: Mapping[str, str]) -> dict[str, str]:
    """The elements that have a value. `Title`, `dc:title` and `dcterms.title` are one column."""
    columns = {_HEADING_NOISE.sub("", heading.casefold()): value for heading, value in fields.items() if value}
    elements = {}
    for element, headings in DUBLIN_CORE.items():
        if values := [columns[heading] for heading in headings if heading in columns]:
            elements[element] = values[0]
    return elements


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
