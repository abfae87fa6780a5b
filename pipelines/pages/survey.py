"""The first look at a page: its facts, its route and, where it has a usable one, the reading of its text layer."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from cluster.settings import ReadingSettings
from pipelines.checks.layer import judge_layer
from pipelines.documents.base import Document, DocumentError
from pipelines.documents.layer import Layer
from pipelines.layout.mending import ends_within_word, mend_last_word
from pipelines.model.page import HIDDEN_TEXT, Block, Content, PageFacts, Route
from pipelines.pages.notes import with_notes
from pipelines.readers.text import read_layer
from pipelines.routing.layer import route_layer, route_scan


class Survey(Struct, frozen=True):
    facts: PageFacts
    route: Route
    content: Content | None  # Empty for a page that surely has nothing on it; None without a usable text layer.


def survey_page(document: Document, page: int, settings: ReadingSettings) -> Survey:
    facts, layer = document.facts(page), document.layer(page)
    if layer is None:
        return Survey(facts, route_scan(("no text layer",), settings.quality), None)
    route, content = _read(layer, settings)
    if layer.hides_text:
        route = replace(route, reasons=(*route.reasons, HIDDEN_TEXT))
    if content and page < document.page_count and ends_within_word(content.blocks):
        content = replace(content, blocks=mend_last_word(content.blocks, _blocks_of(document, page + 1)))
    return Survey(facts, route, content and with_notes(content, facts, route))


def _read(layer: Layer, settings: ReadingSettings) -> tuple[Route, Content | None]:
    verdict = judge_layer(layer)
    if not layer.marked:
        return Route("text", "text", verdict.reasons), Content()
    if verdict.trust == "unusable":
        return route_scan(verdict.reasons, settings.quality), None
    content = read_layer(layer, verdict)
    return route_layer(layer, verdict, content.blocks, settings.quality), content


def _blocks_of(document: Document, page: int) -> tuple[Block, ...]:
    with suppress(DocumentError):  # That page fails when its own turn comes.
        layer = document.layer(page)
        if layer and (verdict := judge_layer(layer)).trust != "unusable":
            return read_layer(layer, verdict).blocks
    return ()
