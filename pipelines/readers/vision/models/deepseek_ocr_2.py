"""DeepSeek-OCR-2. It writes `<|ref|>label<|/ref|><|det|>[[x1, y1, x2, y2]]<|/det|>` before each block of Markdown."""

import re

from msgspec.structs import replace

from pipelines.model.page import BlockType
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.elements import WHOLE_PAGE, Element, grid_box, marked
from pipelines.readers.vision.formats.markdown import markdown_elements

GRID = 999

_TYPES: dict[str, BlockType] = {
    "title": "heading",
    "sub_title": "heading",
    "table": "table",
    "equation": "formula",
    "image": "figure",
    "figure_title": "caption",
    "image_caption": "caption",
    "table_caption": "caption",
    "table_footnote": "footnote",
}
_MARKER = re.compile(r"<\|ref\|>([^<]*)<\|/ref\|>(?:<\|det\|>([^<]*)<\|/det\|>)?")
_ENDING = re.compile(r"<｜end▁of▁sentence｜>.*|<\|ref\|>[^<]*(?:<\|/ref\|>(?:<\|det\|>[^<]*)?)?\Z", re.DOTALL)
_CELL_TOKENS = [128821, 128822]  # `<td>` and `</td>`, which an empty table rightly repeats.


def parse(reply: str) -> list[Element]:
    reply = _ENDING.sub("", reply)
    elements = []
    for marker, start, end in marked(_MARKER, reply):
        kind = _TYPES.get(marker[1], "paragraph") if marker else "paragraph"
        box = grid_box(marker[2] or "", GRID) if marker else WHOLE_PAGE
        elements += markdown_elements(reply, start, end, kind, box)
    for n, (tag, _, body) in enumerate(zip(elements, elements[1:], elements[2:], strict=False)):
        # A caption's marker may come between a table's marker and its HTML.
        if tag.block.type == body.block.type == "table" and not tag.block.html:
            elements[n + 2] = replace(body, block=replace(body.block, box=tag.block.box))
    return elements


ADAPTER = Adapter(
    model="deepseek-ai/DeepSeek-OCR-2",
    pixels=2_000_000,  # A4 at 144 dpi.
    # The model has no chat format. vLLM's template for it adds only `<image>` and a line break in front.
    prompt=lambda: "<|grounding|>Convert the document to markdown.",
    engine={
        "max_model_len": 8192,
        "logits_processors": ["pipelines.readers.vision.ngram_guard:NGramGuard"],
    },
    sampling={
        "temperature": 0.0,
        "max_tokens": None,
        "skip_special_tokens": False,  # The markers are special tokens.
        "extra_args": {"ngram_size": 30, "window_size": 90, "whitelist_token_ids": _CELL_TOKENS},
    },
    parse=parse,
    tensor_parallel_sizes=(1, 2),
    weights_gb=7,
    card_gb=16,
    page_cache_mb=160,
    pages_per_second=2.5,
)
