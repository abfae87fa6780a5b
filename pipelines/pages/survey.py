"""The first look at a page: its facts, its route and, where it has a usable one, the reading of its text layer."""

from msgspec import Struct

from cluster.settings import ReadingSettings
from pipelines.checks.layer import judge_layer
from pipelines.documents.base import Document
from pipelines.model.page import Content, PageFacts, Route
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
    verdict = judge_layer(layer)
    if not layer.marked:
        return Survey(facts, Route("text", "text", verdict.reasons), Content())
    if verdict.trust == "unusable":
        return Survey(facts, route_scan(verdict.reasons, settings.quality), None)
    content = read_layer(layer, verdict)
    return Survey(facts, route_layer(layer, verdict, content.blocks, settings.quality), content)
