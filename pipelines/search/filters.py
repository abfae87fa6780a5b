"""Limits on where a question is searched."""

import re
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import NamedTuple, Self, get_args

from msgspec import Struct

from cluster.errors import UsageError
from pipelines.model.page import BlockType

BLOCK_TYPES: tuple[BlockType, ...] = get_args(BlockType)
BEYOND_LAST_PAGE = 10**9

_RANGE = re.compile(r"\s*([0-9]{1,9})\s*(?:([-–])\s*([0-9]{1,9})?\s*)?")


class Filters(Struct, frozen=True, kw_only=True):
    """As a person gives them. All that are given must hold."""

    folder: str | None = None
    fields: Mapping[str, str | Sequence[str]] = {}  # Of the catalogue: a value, a range such as 1880..1890, or several.
    pages: str | None = None  # Such as "1-5,9,40-".
    types: Sequence[str] = ()  # A passage must hold a block of one of these.
    min_confidence: float = 0.0  # Of the page's reading.


class Where(NamedTuple):
    """As an index takes them. An empty `pages` or `types` allows all."""

    doc_ids: frozenset[str] | None = None
    pages: tuple[range, ...] = ()
    types: frozenset[str] = frozenset()
    min_confidence: float = 0.0

    @classmethod
    def checked(cls, filters: Filters) -> Self:
        """Without `doc_ids`, which only the catalogue can tell."""
        _check_types(filters)
        types = frozenset([filters.types] if isinstance(filters.types, str) else filters.types)
        if unknown := sorted(types - set(BLOCK_TYPES)):
            raise UsageError(f"{unknown[0]!r} is not a block type; the types are {', '.join(BLOCK_TYPES)}")
        if not 0 <= filters.min_confidence <= 1:
            raise UsageError(f"the least confidence must be from 0 to 1, not {filters.min_confidence}")
        pages = () if filters.pages is None else tuple(map(_page_range, filters.pages.split(",")))
        return cls(None, pages, types, filters.min_confidence)

    def has_page(self, page: int) -> bool:
        return not self.pages or any(page in pages for pages in self.pages)


def checked_docs(docs: object) -> list[str]:
    """One name, or several."""
    names = [docs] if isinstance(docs, str) else docs
    if not (isinstance(names, Collection) and _are_text(names)):
        raise UsageError(f"doc should be a string or a list of strings, not {docs!r}")
    return list(names)


def _check_types(filters: object) -> None:
    """Python callers have nothing else between them and the indexes."""
    if not isinstance(filters, Filters):
        raise UsageError(f"filters should be a pecia.Filters, not a {type(filters).__name__}")
    fields, types = filters.fields, filters.types
    rules = {
        "folder": (isinstance(filters.folder, str | None), "a string"),
        "fields": (isinstance(fields, Mapping) and _are_fields(fields), "a dict of strings, or of lists of strings"),
        "pages": (isinstance(filters.pages, str | None), 'a string such as "1-5,9"'),
        "types": (isinstance(types, Collection) and _are_text(types), "a list of strings"),
        "min_confidence": (isinstance(filters.min_confidence, Real), "a number"),
    }
    for name, (fits, kind) in rules.items():
        if not fits:
            raise UsageError(f"the filter {name} should be {kind}, not {getattr(filters, name)!r}")


def fields_from(pairs: Sequence[str]) -> dict[str, list[str]]:
    """From texts such as NAME=VALUE."""
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise UsageError(f"a field is given as NAME=VALUE, not {pair!r}")
        values.setdefault(name, []).append(value)
    return values


def _are_fields(fields: Mapping[str, object]) -> bool:
    values = ([value] if isinstance(value, str) else value for value in fields.values())
    return _are_text(fields) and all(isinstance(one, Sequence) and len(one) > 0 and _are_text(one) for one in values)


def _are_text(items: Collection[object]) -> bool:
    return all(isinstance(item, str) for item in items)


def _page_range(text: str) -> range:
    if match := _RANGE.fullmatch(text):
        first = int(match[1])
        last = int(match[3] or BEYOND_LAST_PAGE) if match[2] else first
        if 1 <= first <= last:
            return range(first, last + 1)
    raise UsageError(f"{text!r} is not a range of pages; give them like 1-5,9,40-, counting from 1")
