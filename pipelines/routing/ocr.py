"""The route of a scan, once OCR has measured its layout."""

from cluster.settings import Quality
from pipelines.model.page import Content, Route
from pipelines.routing.layer import LIMITS, count_columns, merged_cells


def route_after_ocr(route: Route, content: Content, quality: Quality) -> Route:
    """By the limits for a text layer. They find what the ink alone does not show, such as formulas."""
    limits, blocks = LIMITS[quality], content.blocks
    signs = {
        "many columns": count_columns(blocks, content.rotation) >= limits.columns,
        "complex table": merged_cells(blocks) >= limits.merged_cells,
        "formulas": sum(len(block.text.split()) for block in blocks if block.type == "formula") >= limits.math_words,
    }
    dense = [reason for reason, seen in signs.items() if seen]
    return Route("dense", route.fallback, tuple(dict.fromkeys((*route.reasons, *dense)))) if dense else route
