"""A table of contents, from a document's headings."""

from pipelines.exports.iiif.addresses import Addresses
from pipelines.exports.iiif.values import Json, language_map
from pipelines.exports.page import ExportPage
from pipelines.layout.marks import live_text

MOST_RANGES = 5000  # They are held until the manifest ends.
LONGEST_LABEL = 200


class Ranges:
    """Each has the pages from its heading up to the next heading's, and then the ranges below it."""

    def __init__(self, addresses: Addresses) -> None:
        self.top: list[Json] = []
        self._addresses, self._count = addresses, 0
        self._open: list[tuple[int, list[Json]]] = []  # The level and items of each, from the outermost in.

    def add(self, page: ExportPage) -> None:
        canvas = {"id": self._addresses.canvas(page.number), "type": "Canvas"}
        headings = [block for block in page.blocks if block.type == "heading" and live_text(block.text).strip()]
        if self._open and not headings and self._count < MOST_RANGES:
            self._open[-1][1].append(canvas)
        for heading in headings[: MOST_RANGES - self._count]:
            self._begin(" ".join(live_text(heading.text).split()), heading.level or 1, [canvas])

    def _begin(self, label: str, level: int, items: list[Json]) -> None:
        while self._open and self._open[-1][0] >= level:
            self._open.pop()
        self._count += 1
        url = f"{self._addresses.folder}/ranges/{self._count}"
        siblings = self._open[-1][1] if self._open else self.top
        siblings.append({"id": url, "type": "Range", "label": language_map(label[:LONGEST_LABEL]), "items": items})
        self._open.append((level, items))
