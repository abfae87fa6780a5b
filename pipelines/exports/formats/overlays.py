"""Each page's image, with its blocks outlined by type and numbered in reading order."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from cluster.errors import PeciaError
from pipelines.exports.context import ExportContext, Output, Outputs, Problem, StepContext
from pipelines.exports.document import ExportDocument
from pipelines.exports.words import scaled
from pipelines.model.page import BlockType, Box
from pipelines.pages.shards import Shard, opened

PIXELS = 2_100_000  # A letter page at 150 dpi. Sizes on paper cannot be trusted.
FINEST_DPI = 600
JPEG_QUALITY = 85
LABEL_PX = 15
TINT, LABEL_TINT = "18", "c0"  # Opacities, in hexadecimal. A label may lie over the line above its block.
NOTE_COLOUR = "#b91c1c"
COLOURS: dict[BlockType, str] = {
    "heading": "#c2185b",
    "paragraph": "#1565c0",
    "list": "#00838f",
    "table": "#2e7d32",
    "formula": "#6a1b9a",
    "figure": "#d84315",
    "caption": "#9e6a00",
    "footnote": "#5d4037",
    "header": "#546e7a",
    "footer": "#546e7a",
    "form_field": "#283593",
    "handwriting": "#827717",
    "code": "#212121",
}


class _Overlay(NamedTuple):
    shard: Shard
    blocks: list[tuple[BlockType, Box]]
    note: str | None
    path: Path


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    for group in document.groups(document.changed):
        tasks = [
            _Overlay(
                document.shard(page.number), [(one.type, one.box) for one in page.blocks], page.note, context.new_path()
            )
            for page in group
        ]
        for page, outcome in zip(group, context.each(_draw, tasks), strict=True):
            if isinstance(outcome, PeciaError):
                yield Problem(document.title, f"page {page.number} has no overlay: {outcome}")
            else:
                yield Output(f"{document.page_stem(page)}.layout.jpg", outcome)


def _draw(task: _Overlay, context: StepContext) -> Path:
    with opened(task.shard.files, context.passwords) as document:
        image = document.render(task.shard.pages[0] - task.shard.offset, FINEST_DPI, PIXELS)
    draw = ImageDraw.Draw(image, "RGBA")
    boxes = [(kind, scaled(box, *image.size)) for kind, box in task.blocks]
    for kind, box in boxes:
        draw.rectangle(box, COLOURS[kind] + TINT, COLOURS[kind], width=2)
    for number, (kind, (left, top, _, _)) in enumerate(boxes, 1):
        _label(image, f"{number} {kind}", left, top - LABEL_PX - 2, COLOURS[kind])
    if task.note:
        _label(image, task.note, 0, 0, NOTE_COLOUR)
    image.save(task.path, "JPEG", quality=JPEG_QUALITY, subsampling=0)
    return task.path


def _label(image: Image.Image, text: str, left: float, top: float, colour: str) -> None:
    draw, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(LABEL_PX - 2)
    width = font.getlength(text) + 6
    left, top = max(min(left, image.width - width), 0), max(top, 0)
    draw.rectangle((left, top, left + width, top + LABEL_PX + 2), colour + LABEL_TINT)
    draw.text((left + 3, top), text, "white", font)
