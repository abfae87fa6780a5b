"""The first look at a page: its facts, its route and, where it has a usable one, the reading of its text layer."""

from msgspec import Struct

from cluster.settings import ReadingSettings
from pipelines.checks.layer import judge_layer
from pipelines.documents.base import Document
from pipelines.page import Content, PageFacts, Route
from pipelines.readers.text import read_layer


class Survey(Struct, frozen=True):
    facts: PageFacts
    route: Route
    content: Content | None  # Empty for a page that surely has nothing on it; None without a usable text layer.


def survey_page(document: Document, page: int, settings: ReadingSettings) -> Survey:
    layer, facts = document.layer(page), document.facts(page)
    if layer is None or judge_layer(layer).trust == "unusable":
        return Survey(facts, Route("ocr" if settings.quality == "fast" else "standard", "ocr", ("scan",)), None)
    return Survey(facts, Route("text", "text", ("sound text layer",)), read_layer(layer))
