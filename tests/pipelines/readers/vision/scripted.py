"""Pages to read, replies to them, and an engine that gives those replies."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cluster.settings import VisionSettings, load_settings
from pipelines.checks.language import with_language
from pipelines.documents.opening import open_document
from pipelines.model.page import Block, Box, Content, Route
from pipelines.pages.prepare import prepare_page
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.elements import assemble
from pipelines.readers.vision.engine import Delta
from pipelines.readers.vision.reader import VisionReader
from pipelines.readers.vision.throttle import Throttle
from pipelines.readers.vision.view import View, view_of
from tests.pdfs import Pdf
from tests.scans import ocr_reader

ADAPTER = "lightonocr-3-small"
TOKEN_CHARACTERS = 4

PARAGRAPHS = (
    "The survey party left camp before dawn and followed the dry bed of the creek for eleven miles, taking bearings "
    "at every bend. By noon the horses were tired, and 2450 yards of chain had been measured.",
    "Water was found under a ledge of sandstone, where swallows nested. Nobody could say whether it would last "
    "through summer, although the guide thought so, having camped there as a boy with his uncle.",
    "On returning we copied our notes fairly, mended two saddles and wrote to the commissioner asking for flour, "
    "horseshoes, candles and a better compass than the one which fell into the ravine last week.",
)
INVENTION = "Quarterly profits exceeded expectations because overseas demand strengthened while interest payments fell."
LEDGER_ROW = ("Rent of the lower meadow", "Paid in full", "120.00")
LEDGER_ROWS = 40


class Scripted(NamedTuple):
    """A reply with a say in how it ends and how likely its tokens are."""

    text: str
    finish: str = "stop"
    logprob: float = -0.01


class ScriptedEngine:
    """Gives each request the next step of its script, and the last one ever after. An exception is raised."""

    model, revision = "scripted", "7"

    def __init__(self, *script: str | Scripted | Exception) -> None:
        self._script = script
        self.changes: list[Mapping[str, Any]] = []
        self.running = 0

    async def stream(self, image: bytes, changes: Mapping[str, Any]) -> AsyncGenerator[Delta, None]:
        step = self._script[min(len(self.changes), len(self._script) - 1)]
        self.changes.append(changes)
        if isinstance(step, Exception):
            raise step
        text, finish, logprob = Scripted(step) if isinstance(step, str) else step
        self.running += 1
        try:
            for start in range(0, len(text), TOKEN_CHARACTERS):
                yield Delta(text[start : start + TOKEN_CHARACTERS], 1, (logprob,))
            yield Delta("", 0, finish=finish)
        finally:
            self.running -= 1

    async def check_health(self) -> None:
        pass

    def close(self) -> None:
        pass


def reader_of(*script: str | Scripted | Exception, adapter: str = ADAPTER) -> VisionReader:
    return VisionReader(load_adapter(adapter), ScriptedEngine(*script), Throttle(pause_s=0))


def read(view: View, *script: str | Scripted | Exception) -> Content:
    return asyncio.run(reader_of(*script).read(view))


def parsed(adapter: str, reply: str) -> tuple[Block, ...]:
    return assemble(element.block for element in load_adapter(adapter).parse(reply))


def lane_settings(**changes: Any) -> VisionSettings:
    return load_settings(overrides={"lanes": {"standard": changes}}).lanes.standard


def viewed(pdf: Pdf, adapter: str = ADAPTER, max_pixels: int = 300_000, ocr: bool = False) -> View:
    with tempfile.TemporaryDirectory() as folder, closing(open_document([pdf.save(Path(folder, "a.pdf"))])) as document:
        scan = prepare_page(document, 1, Route("standard", "ocr"), load_settings().reading).scan
        assert scan
        first = with_language(ocr_reader().read(scan)) if ocr else None
        return view_of(document, 1, scan, load_adapter(adapter), max_pixels, first)


def marker(box: Box, label: str = "text") -> str:
    return f"![{label}]({','.join(str(round(1000 * edge)) for edge in box)}) "


def diary() -> Pdf:
    pdf = Pdf()
    for n, paragraph in enumerate(PARAGRAPHS):
        pdf.paragraph(72, 120 + 120 * n, 440, paragraph, size=12)
    return pdf


@cache
def diary_view(scanned: bool = False) -> View:
    return viewed(diary().scanned() if scanned else diary())


def diary_boxes() -> list[Box]:
    return [block.box for block in diary_view().layer]


def diary_reply(paragraphs: Iterable[str | None] = PARAGRAPHS) -> str:
    """With each paragraph in the place of the diary's own."""
    return "".join(f"{marker(box)}{text}\n\n" for box, text in zip(diary_boxes(), paragraphs, strict=False) if text)


@cache
def ledger_view(scanned: bool = True) -> View:
    pdf = Pdf().table((72, 260, 400, 520), 60, [LEDGER_ROW] * LEDGER_ROWS, pitch=16)
    return viewed(pdf.scanned() if scanned else pdf)


def ledger_reply(rows: int = LEDGER_ROWS) -> str:
    row = "".join(f"    <td>{cell}</td>\n" for cell in LEDGER_ROW)
    return marker((0.117, 0.075, 0.85, 0.885), "table") + "<table>\n" + f"  <tr>\n{row}  </tr>\n" * rows + "</table>"
