"""A page's text as annotations on its canvas."""

from pipelines.exports.iiif.addresses import TEXT, Addresses
from pipelines.exports.iiif.images import Size
from pipelines.exports.iiif.values import PRESENTATION, Json, inert
from pipelines.exports.page import ExportPage
from pipelines.exports.words import placed, scaled
from pipelines.model.page import Box

GRANULARITY = "http://iiif.io/api/extension/text-granularity/context.json"


def text_page(page: ExportPage, addresses: Addresses) -> Json:
    """A line each, in the order of reading. The page's ALTO has the words."""
    url, canvas = f"{addresses.page(page.number)}/{TEXT}", addresses.canvas(page.number)
    items = []
    if page.facts:
        size = Size.of(page.facts)
        lines = (line for block in page.blocks for line in placed(block, page).lines)
        for position, line in enumerate(lines, 1):
            one = text_annotation(f"{url}#line-{position}", line.text, target(canvas, line.box, size))
            if page.content.language:
                one["body"]["language"] = page.content.language
            items.append(one | {"textGranularity": "line"})
    return {"@context": [GRANULARITY, PRESENTATION], "id": url, "type": "AnnotationPage", "items": items}


def text_annotation(url: str, text: str, on: str) -> Json:
    body = {"type": "TextualBody", "value": inert(text), "format": "text/plain"}
    return {"id": url, "type": "Annotation", "motivation": "supplementing", "body": body, "target": on}


def target(canvas: str, box: Box, size: Size) -> str:
    left, top, right, bottom = scaled(box, *size)
    return f"{canvas}#xywh={left},{top},{max(right - left, 1)},{max(bottom - top, 1)}"
