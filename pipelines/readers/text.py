"""The `text` lane: a page read from its own text layer."""

from pipelines.documents.layer import Layer
from pipelines.layout.analyse import analyse
from pipelines.layout.boxes import map_boxes, turn_back
from pipelines.page import Content


def read_layer(layer: Layer) -> Content:
    blocks = map_boxes(analyse(layer.sheet), lambda box: turn_back(box, layer.rotation))
    return Content(blocks, model="pymupdf", rotation=layer.rotation)
