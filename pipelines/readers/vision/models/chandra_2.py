"""Chandra 2, whose licence is restricted. It writes a `<div data-bbox data-label>` of HTML for each block."""

import importlib
import re
from collections.abc import Iterator

from cluster.errors import UsageError
from pipelines.model.page import Block, BlockType, Box
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.elements import Element, grid_box, marked
from pipelines.readers.vision.formats import html

GRID = 1000

_TYPES: dict[str, BlockType] = {
    "Section-Header": "heading",
    "Caption": "caption",
    "Footnote": "footnote",
    "List-Group": "list",
    "Bibliography": "list",
    "Page-Header": "header",
    "Page-Footer": "footer",
    "Code-Block": "code",
    "Form": "form_field",
    "Image": "figure",
    "Figure": "figure",
    "Diagram": "figure",
    "Chemical-Block": "figure",  # The model's SMILES for a drawn structure.
}
_MARKER = re.compile(r"<div(\s[^<>]*?data-label[^<>]*)>")
_ISLAND = re.compile(rf"""({html.TABLE})|<math\s+display=["']block["']>(.*?)(?:</math>|\Z)""", re.DOTALL)
_LEVEL = re.compile(r"<h([1-6])\b")


def prompt() -> str:
    try:
        prompts = importlib.import_module("chandra.prompts")
    except ImportError:
        raise UsageError(
            "the chandra-2 adapter takes its prompt from the makers' package; "
            "run `pip install --no-deps chandra-ocr==0.2.0` on every node"
        ) from None
    return str(prompts.PROMPT_MAPPING["ocr_layout"])


def parse(reply: str) -> list[Element]:
    elements = []
    for marker, start, end in marked(_MARKER, reply):
        attributes = marker[1] if marker else ""
        label, box = html.attribute(attributes, "data-label"), grid_box(html.attribute(attributes, "data-bbox"), GRID)
        if label != "Blank-Page":
            blocks = _blocks(reply[start:end], _TYPES.get(label, "paragraph"), box)
            elements += [Element(block, start, end) for block in blocks]
    return elements


def _blocks(body: str, kind: BlockType, box: Box) -> Iterator[Block]:
    if kind == "figure":
        description = f"{html.descriptions(body)}\n{html.plain_text(body)}".strip()
        yield Block(kind, "", box, description=description or None)
    elif kind == "code":
        yield Block(kind, html.without_tags(body).strip("\n"), box)
    else:
        for island, start, end in marked(_ISLAND, body):
            if island and island[1]:
                yield from html.table_blocks(island[1], box)
            elif island:
                yield Block("formula", html.unescaped(island[2]).strip(), box)
            if (prose := _prose(body[start:end], kind, box)).text or end - start == len(body):
                yield prose


def _prose(body: str, kind: BlockType, box: Box) -> Block:
    text, description = html.plain_text(body), html.descriptions(body) or None
    if kind != "heading":
        return Block(kind, text, box, description=description)
    level = _LEVEL.search(body)
    return Block(kind, text.replace("\n", " "), box, level=int(level[1]) if level else 1, description=description)


ADAPTER = Adapter(
    model="datalab-to/chandra-ocr-2",
    notice=(
        "Chandra 2's weights are under a restricted OpenRAIL-M licence. Above $2M of revenue or funding, only research "
        "and personal use is free; competing with Datalab is barred; attribution and share-alike extend to what the "
        "model writes. Read the licence on the model's page before you use it."
    ),
    pixels=3_600_000,  # A4 at 192 dpi.
    prompt=prompt,
    engine={
        "max_model_len": 18000,
        "dtype": "auto",  # Also on a CPU, where vLLM has linear attention in bfloat16 alone.
        # vLLM warms up on the largest picture. This is `pixels`, with room for each side to be rounded to 32 px.
        "mm_processor_kwargs": {"min_pixels": 3136, "max_pixels": 4_040_000},
    },
    sampling={"temperature": 0.0, "top_p": 0.1, "max_tokens": 12384},
    parse=parse,
    tensor_parallel_sizes=(1, 2, 4, 8),
    weights_gb=10,
    card_gb=24,
    page_cache_mb=230,
    pages_per_second=1.44,
)
