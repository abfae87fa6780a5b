"""The route of a scan, once OCR has read it and measured its layout."""

from cluster.settings import ReadingSettings
from pipelines.layout.boxes import map_boxes, turn_back
from pipelines.layout.doubts import layout_doubts
from pipelines.model.page import SURE_PROSE, Content, Route
from pipelines.routing.layer import LIMITS, count_columns, merged_cells
from pipelines.routing.pixels import DENSE_FROM

SURE = 0.96  # A vision model reads such a page no better. docs/benchmarks.md has the pages that reach it.
PROSE = ("heading", "paragraph", "list", "caption", "footnote", "header", "footer")


def route_after_ocr(route: Route, content: Content, settings: ReadingSettings) -> Route:
    if dense := _dense_reasons(content, settings):
        return Route("dense", route.fallback, tuple(dict.fromkeys((*route.reasons, *dense))))
    if route.wanted == "standard" and settings.quality != "best" and _is_sure_prose(content, settings):
        return Route("ocr", route.fallback, (*route.reasons, SURE_PROSE))
    return route


def _dense_reasons(content: Content, settings: ReadingSettings) -> list[str]:
    """What the ink alone does not show: formulas, unruled tables, and the columns of a coarse scan."""
    limits, blocks = LIMITS[settings.quality], content.blocks
    signs = {
        "many columns": count_columns(blocks, content.rotation) >= DENSE_FROM[settings.quality].columns,
        "complex table": merged_cells(blocks) >= limits.merged_cells,
        "formulas": sum(len(block.text.split()) for block in blocks if block.type == "formula") >= limits.math_words,
    }
    return [reason for reason, seen in signs.items() if seen]


def _is_sure_prose(content: Content, settings: ReadingSettings) -> bool:
    if not content.blocks or content.doubts or content.confidence < max(SURE, settings.low_confidence):
        return False
    upright = map_boxes(content.blocks, lambda box: turn_back(box, 360 - content.rotation))
    return all(block.type in PROSE for block in content.blocks) and not layout_doubts(upright)
