"""The route of a page, from its text layer and the layout that was found in it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from cluster.settings import Lane, Quality
from pipelines.checks.layer import LayerVerdict
from pipelines.documents.layer import Layer
from pipelines.layout.boxes import map_boxes, turn_back
from pipelines.layout.doubts import layout_doubts
from pipelines.model.page import Block, Route

TINY_TYPE_PT = 6.0
A4_LONG_SIDE_PT = 842  # Type is judged as if the page were no smaller than this.
COLUMN_LINES = 4


class DenseThresholds(NamedTuple):
    """A page that reaches any of these is dense."""

    columns: int
    merged_cells: int  # In one table.
    math_words: int
    tiny_share: float
    sideways_share: float


LIMITS: dict[Quality, DenseThresholds] = {
    "fast": DenseThresholds(columns=6, merged_cells=40, math_words=120, tiny_share=0.9, sideways_share=0.4),
    "balanced": DenseThresholds(columns=4, merged_cells=12, math_words=25, tiny_share=0.6, sideways_share=0.25),
    "best": DenseThresholds(columns=3, merged_cells=1, math_words=6, tiny_share=0.3, sideways_share=0.1),
}


def route_scan(reasons: tuple[str, ...], quality: Quality) -> Route:
    return Route(_pixel_lane(quality), "ocr", reasons)


def route_layer(layer: Layer, verdict: LayerVerdict, blocks: Sequence[Block], quality: Quality) -> Route:
    """For a page whose layer is usable, and was read as `blocks`."""
    needs_pixels = verdict.trust != "sound" or (bool(verdict.pictures) and quality != "fast")
    fallback: Literal["text", "ocr"] = "ocr" if needs_pixels else "text"
    reasons = verdict.reasons if needs_pixels else ()
    if dense := _density(layer, blocks, LIMITS[quality]):
        return Route("dense", fallback, (*reasons, *dense))
    if not needs_pixels:
        return Route("text", "text", ("sound text layer",))
    # A sound layer is better than a model's copy of it, so OCR only adds the pictures' text.
    return Route("ocr" if verdict.trust == "sound" and quality != "best" else _pixel_lane(quality), fallback, reasons)


def _pixel_lane(quality: Quality) -> Lane:
    return "ocr" if quality == "fast" else "standard"


def _density(layer: Layer, blocks: Sequence[Block], limits: DenseThresholds) -> list[str]:
    sheet = layer.sheet
    tokens = [token for run in sheet.runs for token in run]
    sideways = sum(map(len, sheet.sideways))
    tiny = TINY_TYPE_PT * min(max(sheet.width, sheet.height) / A4_LONG_SIDE_PT, 1)
    upright = map_boxes(blocks, lambda box: turn_back(box, 360 - layer.rotation)) if layer.rotation else blocks
    signs = {
        "many columns": count_columns(blocks, layer.rotation) >= limits.columns,
        "complex table": merged_cells(blocks) >= limits.merged_cells,
        "layout in doubt": bool(layout_doubts(upright)),
        "formulas": sum(token.kind == "math" for token in tokens) >= limits.math_words,
        "tiny type": len(tokens) > 100 and sum(t.size < tiny for t in tokens) >= limits.tiny_share * len(tokens),
        "text in several directions": sideways > 50 and sideways >= limits.sideways_share * (sideways + len(tokens)),
    }
    return [reason for reason, seen in signs.items() if seen]


def merged_cells(blocks: Sequence[Block]) -> int:
    """The most in one table."""
    return max(((block.html or "").count("span=") for block in blocks), default=0)


def count_columns(blocks: Sequence[Block], rotation: int) -> int:
    """The most paragraphs that stand side by side."""
    texts = [block for block in blocks if block.type in ("paragraph", "list") and len(block.lines) >= COLUMN_LINES]
    boxes = [turn_back(block.box, 360 - rotation) for block in texts]
    return max((sum(b[1] <= (a[1] + a[3]) / 2 <= b[3] for b in boxes) for a in boxes), default=0)
