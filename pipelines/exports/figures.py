"""Figures, cut out of their pages' images."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cluster.errors import PeciaError
from pipelines.exports.context import ExportContext, Problem, StepContext
from pipelines.exports.document import ExportDocument
from pipelines.exports.page import ExportPage
from pipelines.exports.words import scaled
from pipelines.model.page import Box
from pipelines.pages.shards import Shard, opened

DPI = 200
MAX_PIXELS = 12_000_000  # Of the page.
JPEG_QUALITY = 88
MOST_COLOURS = 4096  # With more, it is a photograph, which PNG would make ten times as large.


class Figure(NamedTuple):
    path: Path
    kind: str  # "png" or "jpeg"
    width_px: int


class _Cuts(NamedTuple):
    shard: Shard
    rotation: int
    scanned: bool
    places: dict[int, tuple[Box, Path]]


class Illustrated:
    """A document's pages, each with its figures by their position among its blocks."""

    def __init__(self, document: ExportDocument, context: ExportContext) -> None:
        self._document, self._context = document, context
        self.problems: dict[Problem, None] = {}  # An ordered set. Text is worth exporting without its figures.

    def __iter__(self) -> Iterator[tuple[ExportPage, dict[int, Figure]]]:
        for group in self._document.groups():
            figures = self._cut_out([page for page in group if any(one.type == "figure" for one in page.blocks)])
            yield from ((page, figures.get(page.number, {})) for page in group)

    def _cut_out(self, pages: list[ExportPage]) -> dict[int, dict[int, Figure]]:
        try:
            tasks = [self._task(page) for page in pages]
        except PeciaError as error:
            self._report(error)
            return {}
        figures = {}
        for page, outcome in zip(pages, self._context.each(_cut, tasks), strict=True):
            if isinstance(outcome, PeciaError):
                self._report(outcome)
            else:
                figures[page.number] = outcome
        return figures

    def _task(self, page: ExportPage) -> _Cuts:
        places = {n: (one.box, self._context.new_path()) for n, one in enumerate(page.blocks) if one.type == "figure"}
        scanned = bool(page.facts and page.facts.image)
        return _Cuts(self._document.shard(page.number), page.content.rotation, scanned, places)

    def _report(self, error: PeciaError) -> None:
        self.problems[Problem(self._document.title, f"figures are left out: {error}")] = None


def _cut(task: _Cuts, context: StepContext) -> dict[int, Figure]:
    with opened(task.shard.files, context.passwords) as document:
        image = document.render(task.shard.pages[0] - task.shard.offset, DPI, MAX_PIXELS)
    figures = {}
    for position, (box, path) in task.places.items():
        left, top, right, bottom = scaled(box, *image.size)
        cut = image.crop((left, top, max(right, left + 1), max(bottom, top + 1))).rotate(-task.rotation, expand=True)
        kind = "jpeg" if task.scanned or cut.getcolors(MOST_COLOURS) is None else "png"
        cut.save(path, kind, quality=JPEG_QUALITY)
        figures[position] = Figure(path, kind, cut.width)
    return figures
