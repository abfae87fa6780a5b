"""LightOnOCR-3 0.8B. It writes `![label](x1,y1,x2,y2)` before each block of Markdown."""

import re

from pipelines.model.page import BlockType
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.elements import WHOLE_PAGE, Element, grid_box, marked
from pipelines.readers.vision.formats.markdown import markdown_elements

GRID = 1000

_TYPES: dict[str, BlockType] = {
    "title": "heading",
    "section": "heading",
    "list": "list",
    "caption": "caption",
    "footnote": "footnote",
    "header": "header",
    "footer": "footer",
    "page_number": "footer",
    "table": "table",
    "formula": "formula",
    "code": "code",
    "chart": "figure",
    "image": "figure",
    "header_image": "figure",
    "footer_image": "figure",
}
# A label with `+` continues a block in another place, which here is a block of its own.
_MARKER = re.compile(r"!\[([\w -]+)\+?\]\(([\d\s,.-]*)\)")
_CUT_MARKER = re.compile(r"!\[[\w+]*(?:\](?:\([\d\s,]*)?)?\Z")
_STRAY_THOUGHT = re.compile(r"\s*(?:<think>\s*)?</think>")


def parse(reply: str) -> list[Element]:
    reply = _CUT_MARKER.sub("", reply)
    elements = []
    for marker, start, end in marked(_MARKER, reply):
        if marker:
            kind, box = _TYPES.get(marker[1], "paragraph"), grid_box(marker[2], GRID)
            at_top = marker[1] == "page_number" and box[3] < 0.5
            elements += markdown_elements(reply, start, end, "header" if at_top else kind, box)
        else:
            stray = _STRAY_THOUGHT.match(reply)
            elements += markdown_elements(reply, stray.end() if stray else start, end, "paragraph", WHOLE_PAGE)
    return elements


ADAPTER = Adapter(
    model="lightonai/LightOnOCR-3-0.8B",
    revision="36d8636925327c671bd8e479c517a004f7566bd9",
    pixels=2048 * 2048,
    long_edge_px=2048,
    prompt=lambda: "grounding",
    template_options={"enable_thinking": False},
    engine={
        "max_model_len": 18000,
        "dtype": "auto",  # Also on a CPU, where vLLM has linear attention in bfloat16 alone.
        "mm_processor_kwargs": {"max_pixels": 2048 * 2048},  # Or vLLM would warm up on a picture of 16 megapixels.
    },
    sampling={"temperature": 0.1, "top_p": 1.0, "max_tokens": 12288},  # The makers advise against greedy decoding.
    parse=parse,
    tensor_parallel_sizes=(1, 2, 4),
    weights_gb=2,
    card_gb=8,
    page_cache_mb=80,
    pages_per_second=5.7,
)
