"""A searchable PDF: the original pages or images, with invisible text under the words."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pipelines.documents.base import DocumentError
from pipelines.documents.encoded import EncodedImage, encoded_image
from pipelines.documents.opening import open_document
from pipelines.documents.pdf import searchable
from pipelines.documents.pdf.image_pages import add_image_pages
from pipelines.exports.context import ExportContext, Output, Outputs, Problem, StepContext
from pipelines.exports.document import ExportDocument
from pipelines.exports.page import ExportPage
from pipelines.exports.underlay import needs_underlay, underlay
from pipelines.exports.xmp import amended
from pipelines.model.file_kinds import HEAD_BYTES, sniff
from pipelines.pages.shards import Shard, source_paths
from pipelines.sources.files import File

BYTES_A_TIMEOUT = 100 << 20  # Fetching and copying this much may take as long as a page.
UNREAD_PROPERTY = "PeciaPagesNotRead"
# Dublin Core's elements, and the document properties that show them.
PROPERTIES = {"title": "Title", "creator": "Author", "description": "Subject", "identifier": "Identifier"}


class _Copy(NamedTuple):
    source: File
    pages: Sequence[int]
    target: Path


class SearchableCopy(NamedTuple):
    path: Path
    labels: list[str]  # Of an excerpt, what each page is called in the whole.
    missing: list[int]  # The pages that are unread or failed.


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    path, labels, missing = yield from searchable_copy(document, context)
    is_changed = path.stat().st_size != document.found.source.size
    elements = document.description.dublin_core
    facts = properties_of(elements)
    if missing:
        facts[UNREAD_PROPERTY] = page_list(missing)
    if facts or labels or is_changed:
        context.run(_describe, (path, facts, labels, elements))
    yield Output(f"{document.stem}.pdf", path)


def properties_of(elements: dict[str, str]) -> dict[str, str]:
    return {name: elements[element] for element, name in PROPERTIES.items() if element in elements}


def page_list(pages: Sequence[int]) -> str:
    return ", ".join(map(str, pages))


def searchable_copy(document: ExportDocument, context: ExportContext) -> Generator[Problem, None, SearchableCopy]:
    """The pages and their text, with nothing yet from the catalogue."""
    target, found = context.new_path(), document.found
    copy = _Copy(found.files[0], document.numbers, target)
    copied = not found.volume and context.run(_copy, copy, patience=1 + found.source.size // BYTES_A_TIMEOUT)
    labels: list[str] = []
    missing: list[int] = []
    for group in document.groups():
        if not copied:
            lost = context.run(_add_images, (target, [document.shard(page.number) for page in group]))
            unmarked = (lost[page.number] for page in group if page.number in lost and page.status != "failed")
            yield from (Problem(document.title, cause) for cause in unmarked)
        if pages := [pair for pair in enumerate(group, len(labels)) if needs_underlay(pair[1])]:
            context.run(_add_text, (target, pages))
        labels += [(page.facts and page.facts.label) or str(page.number) for page in group]
        missing += [page.number for page in group if page.missing]
    is_excerpt = len(document.numbers) < len(document.state.pages)
    return SearchableCopy(target, labels if is_excerpt else [], missing)


def _copy(task: _Copy, context: StepContext) -> bool:
    """False if the source is an image."""
    with source_paths([task.source], context.passwords) as (path,), path.open("rb") as file:
        if sniff(file.read(HEAD_BYTES)) != "pdf":
            return False
        searchable.copy_pages(path, task.pages, task.target, context.passwords, context.watchdog.restart)
    return True


def _add_images(task: tuple[Path, list[Shard]], context: StepContext) -> dict[int, str]:
    """Returns why pages have no image."""
    target, shards = task
    lost = {}

    def images() -> Iterator[EncodedImage | str]:
        for shard in shards:
            context.watchdog.restart()
            (page,) = shard.pages
            try:
                with source_paths(shard.files, context.passwords) as paths, closing(open_document(paths)) as document:
                    image: EncodedImage | str = encoded_image(document, page - shard.offset, paths[0])
            except DocumentError as error:
                image = lost[page] = f"Page {page} has no image: {error}"
            yield image

    add_image_pages(target, images())
    return lost


def _add_text(task: tuple[Path, list[tuple[int, ExportPage]]], context: StepContext) -> None:
    target, pages = task
    with closing(open_document([target], context.passwords)) as copy:

        def texts() -> Iterator[searchable.PageText]:
            for position, page in pages:
                context.watchdog.restart()
                yield searchable.PageText(position, *underlay(page, copy.layer(position + 1)))

        searchable.add_text(target, texts(), context.passwords)


def _describe(task: tuple[Path, dict[str, str], list[str], dict[str, str]], context: StepContext) -> None:
    path, facts, labels, elements = task
    searchable.describe(path, facts, labels, lambda packet: amended(packet, elements), context.passwords)
