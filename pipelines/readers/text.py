"""The `text` lane: a page read from its own text layer."""

from collections.abc import Sequence

from pipelines.checks.layer import LayerVerdict, judge_layer
from pipelines.documents.layer import Layer
from pipelines.layout.analyse import analyse
from pipelines.layout.asides import set_aside
from pipelines.layout.boxes import map_boxes, turn_back
from pipelines.layout.doubts import layout_losses
from pipelines.layout.latex import with_formulas
from pipelines.layout.mending import mend_words
from pipelines.model.page import HIDDEN_TEXT, Block, Content

MODEL = "text-layer"
REVISION = "3"  # Raised when a change to extraction or layout alters readings.

TRUST = {"sound": 1.0, "doubtful": 0.8, "unusable": 0.2}
MISSED_PICTURES = 0.88
UNREAD_PART = 0.2  # However little of a page is known to be wrong, it is then under the usual `low_confidence`.
NOTABLE_LOSS = 0.03


def read_layer(layer: Layer, verdict: LayerVerdict | None = None) -> Content:
    """`verdict` is `judge_layer`'s unless given: a caller that has checked the pixels knows better."""
    sheet, asides = set_aside(layer.sheet)
    blocks = (*with_formulas(mend_words(analyse(sheet))), *asides)
    confidence, doubts = _confidence(layer, verdict or judge_layer(layer), blocks)
    if layer.rotation:
        blocks = map_boxes(blocks, lambda box: turn_back(box, layer.rotation))
    return Content(blocks, confidence, doubts, MODEL, REVISION, rotation=layer.rotation)


def _confidence(layer: Layer, verdict: LayerVerdict, blocks: Sequence[Block]) -> tuple[float, tuple[str, ...]]:
    """An estimate of the share of the page that was read right."""
    total = max(sum(len(block.text) for block in blocks), 1)
    misnamed = any(token.suspect for run in layer.sheet.runs for token in run)
    losses = {
        "some formulas could not be written as LaTeX": UNREAD_PART if layer.unwritten_formulas else 0,
        "a font misnames some glyphs, so some words or figures are wrong": UNREAD_PART * misnamed,
        **layout_losses(blocks),
        "some words are uncertain": sum((1 - block.confidence) * len(block.text) for block in blocks) / total,
        "some characters have no meaning in their font": sum(block.text.count("\ufffd") for block in blocks) / total,
    }
    confidence = TRUST[verdict.trust] * (MISSED_PICTURES if verdict.pictures else 1)
    for loss in losses.values():
        confidence *= 1 - loss
    doubts = (*verdict.reasons, *(doubt for doubt, loss in losses.items() if loss > NOTABLE_LOSS))
    return confidence, (*doubts, HIDDEN_TEXT) if layer.hides_text else doubts
