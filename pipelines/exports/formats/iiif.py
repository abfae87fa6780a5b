"""IIIF as files for any web server: a manifest for each document, with its pages' images and text."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from msgspec.json import encode

from cluster.errors import PeciaError
from pipelines.exports.context import ExportContext, Output, Outputs, Problem, StepContext
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats import alto
from pipelines.exports.iiif.addresses import ALTO, INFO, MANIFEST, TEXT, THUMBNAIL, WHOLE_IMAGE, Addresses, page_folder
from pipelines.exports.iiif.annotations import text_page
from pipelines.exports.iiif.collection import (
    PART_DOCUMENTS,
    collection,
    collection_file,
    collection_of_parts,
    part_count,
)
from pipelines.exports.iiif.images import Cut, Size, image_info, jpegs, scale_factors, tiles
from pipelines.exports.iiif.manifest import ManifestWriter, PageImage, manifest_reference
from pipelines.exports.iiif.values import Json
from pipelines.exports.page import ExportPage
from pipelines.pages.shards import Shard, opened

PROFILE = "level0"
LONGEST_UNTILED_PX = 4096  # A browser shows this much at once, and tiles would more than double the bytes.
PATIENCE = 3  # A large page is drawn once, and encoded more than twice over.


class _Drawing(NamedTuple):
    shard: Shard
    prefix: Path  # Of its files.


class _Drawn(NamedTuple):
    image: PageImage
    files: dict[str, Path]


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    """The manifest comes last, so that it never names a file that is still to come."""
    addresses, path = _addresses(document), context.new_path()
    manifest = ManifestWriter(document.description, addresses)
    with path.open("wb") as file:
        file.write(manifest.start())
        for group in document.groups():
            tasks = [_Drawing(document.shard(page.number), context.new_path()) for page in group]
            for page, drawn in zip(group, context.each(_draw, tasks, PATIENCE), strict=True):
                if isinstance(drawn, PeciaError):
                    yield Problem(document.title, f"page {page.number} has no image: {drawn}")
                    yield from _page_files(document, page, None, context)
                    file.write(manifest.canvas(page, None))
                else:
                    yield from _page_files(document, page, drawn, context)
                    file.write(manifest.canvas(page, drawn.image))
        file.write(manifest.end())
    yield Output(f"{document.stem}/{MANIFEST}", path)


def write_collection(name: str, url: str, documents: Iterable[ExportDocument], context: ExportContext) -> Outputs:
    """`url` is where the folder will be published."""
    opened_ones = (document for document in documents if not document.state.inspection.error)
    manifests = [manifest_reference(document.description, _addresses(document)) for document in opened_ones]
    manifests.sort(key=lambda manifest: manifest["id"])
    parts = part_count(len(manifests))
    for part in range(1, parts + 1):
        items = manifests[(part - 1) * PART_DOCUMENTS : part * PART_DOCUMENTS]
        yield Output(collection_file(part), _json_file(collection(url, name, items, part), context))
    whole = collection_of_parts(url, name, parts) if parts else collection(url, name, manifests)
    yield Output(collection_file(None), _json_file(whole, context))


def _addresses(document: ExportDocument) -> Addresses:
    options = document.options
    service = options.search_url and f"{options.search_url}/{document.doc_id}"
    return Addresses(f"{options.base_url}/{quote(document.stem)}", service)


def _page_files(document: ExportDocument, page: ExportPage, drawn: _Drawn | None, context: ExportContext) -> Outputs:
    addresses, files = _addresses(document), dict(drawn.files if drawn else {})
    if drawn and drawn.image.size and drawn.image.profile:
        files[INFO] = _json_file(image_info(addresses.page(page.number), PROFILE, drawn.image.size), context)
    if page.blocks:
        files[TEXT] = _json_file(text_page(page, addresses), context)
        files[ALTO] = alto.page_file(document, page, context).path
    return (Output(f"{document.stem}/{page_folder(page.number)}/{name}", path) for name, path in files.items())


def _json_file(content: Json, context: ExportContext) -> Path:
    return context.text_file([encode(content).decode()])


def _draw(task: _Drawing, context: StepContext) -> _Drawn:
    page = task.shard.pages[0] - task.shard.offset
    with opened(task.shard.files, context.passwords) as document:
        whole = Size.of(document.facts(page))
        cuts = {WHOLE_IMAGE: Cut(0, 0, whole, whole), THUMBNAIL: Cut(0, 0, whole, whole.thumbnail)}
        is_tiled = max(whole) > LONGEST_UNTILED_PX
        if is_tiled:
            cuts |= {tile.path(whole): tile for factor in scale_factors(whole) for tile in tiles(whole, factor)}
        files = {name: Path(f"{task.prefix}-{position}") for position, name in enumerate(cuts)}
        for path, jpeg in zip(files.values(), jpegs(document, page, whole, 1, cuts.values()), strict=True):
            path.write_bytes(jpeg)
    return _Drawn(PageImage(whole, PROFILE if is_tiled else None), files)
