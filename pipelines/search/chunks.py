"""Cuts a reading into passages. The same reading always gives the same ones, so keyword and vector hits agree."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace
from semantic_text_splitter import TextSplitter

from pipelines.layout.marks import STROKE, live_text
from pipelines.model.page import Block, BlockType, Box
from pipelines.model.reading import Chunk, Reading
from pipelines.search.locate import BlockWords

# Half of the usual window of 512 tokens. The rest is for the section, a reranker's question, and the estimate's error.
CHUNK_TOKENS = 240
# Text this short introduces what follows it, and is not worth a vector of its own.
LEAD_TOKENS = 60
SECTION_CHARACTERS = 160

# Chunks do not depend on the embedder, so its tokens are estimated. Figures and CJK take far more than English does.
_TOKEN = re.compile(r"[A-Za-z]{1,6}|\d{1,2}|[\u00c0-\u06ff]{1,2}|\S")
# The sentence ends that Unicode defines are known to the splitter. A clause is the next best place to cut.
_CLAUSE_END = re.compile(r"(?<=[;:,])\s|(?<=[；：，、،])")
_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_FOLIO = re.compile(r"(?:\W*|page\s+)(\d{1,5})(?:\W*|\s*(?:of|/)\s*\d+)", re.IGNORECASE)


@lru_cache(maxsize=256)  # A piece is measured to cut it, and again to group it.
def size_of(text: str) -> int:
    return len(_TOKEN.findall(text))


_splitter = TextSplitter.from_callback(size_of, CHUNK_TOKENS)


class _BlockPart(NamedTuple):
    text: str
    type: BlockType
    section: str
    boxes: tuple[Box, ...]


def chunks_of(reading: Reading) -> tuple[Chunk, ...]:
    language, label = reading.content.language, _label(reading)
    return tuple(
        Chunk(
            reading.page,
            "\n".join(piece.text for piece in group),
            max(group, key=lambda piece: len(piece.text)).section,
            tuple(dict.fromkeys(box for piece in group for box in piece.boxes)),
            tuple(dict.fromkeys(piece.type for piece in group)),
            language,
            label,
        )
        for group in _groups(_pieces([_live(block) for block in reading.content.blocks]))
    )


def searchable_text(chunk: Chunk) -> str:
    titles = [title for title in chunk.section.split("\n") if title not in chunk.text]
    return "\n".join([*titles, chunk.text])


def _live(block: Block) -> Block:
    """What is struck out is neither found nor quoted."""
    return replace(block, text=live_text(block.text)) if STROKE in block.text else block


def _groups(pieces: Iterator[_BlockPart]) -> list[list[_BlockPart]]:
    """No group is larger than CHUNK_TOKENS and LEAD_TOKENS together."""
    groups: list[list[_BlockPart]] = []
    filled = 0
    for piece in pieces:
        size = size_of(piece.text)
        last = groups[-1][-1].type if groups else None
        turn = piece.type in ("heading", "caption", "table") or (last == "table" and size > LEAD_TOKENS)
        if groups and (filled <= LEAD_TOKENS or (filled + size <= CHUNK_TOKENS and not turn)):
            groups[-1].append(piece)
            filled += size
        else:
            groups.append([piece])
            filled = size
    return groups


def _pieces(blocks: Sequence[Block]) -> Iterator[_BlockPart]:
    headings: dict[int, str] = {}
    for position, block in enumerate(blocks):
        if block.type == "heading":
            level = block.level or 1
            if position and blocks[position - 1].type == "heading":  # Titles in a row belong together.
                level = max(level, max(headings) + 1)
            headings = {above: title for above, title in headings.items() if above < level} | {level: block.text}
        titles = [*headings.values(), *(other.text for other in blocks if other.caption_of == position)]
        section = "\n".join(" ".join(title.split())[: SECTION_CHARACTERS // len(titles[-3:])] for title in titles[-3:])
        header, parts = _table_parts(block) if block.type == "table" else ("", _text_parts(block.text))
        words = BlockWords(block)
        for number, part in enumerate(parts):
            text = f"{header}\n{part}" if header and number else part
            yield _BlockPart(text, block.type, section, (words.box_around(part) if len(parts) > 1 else words.box,))


def _text_parts(text: str) -> list[str]:
    if size_of(text) <= CHUNK_TOKENS:
        return [text.strip()] if text.strip() else []
    parts = []
    while parts_ahead := _splitter.chunk_indices(text[: 40 * CHUNK_TOKENS].rstrip() or text):
        start, part = parts_ahead[0]
        ends = [end.end() for end in _CLAUSE_END.finditer(part)]
        mid_sentence = len(parts_ahead) > 1 and part[-1].isalnum() and text[start + len(part)] != "\n"
        if mid_sentence and ends and ends[-1] > len(part) // 2:
            part = part[: ends[-1]]
        parts.append(part.strip())
        text = text[start + len(part) :].lstrip()
    return [part for part in parts if part]


def _table_parts(block: Block) -> tuple[str, list[str]]:
    """The header, and runs of whole rows that leave room for it. The first run holds it already."""
    rows = [row for row in block.text.split("\n") if row.strip()]
    marked = next((n for n, row in enumerate(_ROW.findall(block.html or "")) if "<th" not in row), 1)
    header = rows[: max(marked, 1)]
    while size_of("\n".join(header)) > CHUNK_TOKENS // 2:
        header.pop(0)
    room = CHUNK_TOKENS - size_of("\n".join(header))
    parts: list[str] = []
    free = 0
    for row in rows:
        for cells in [row] if size_of(row) <= room else TextSplitter.from_callback(size_of, room).chunks(row):
            size = size_of(cells)
            if size > free or not parts:
                free = room if parts else CHUNK_TOKENS
                parts.append(cells)
            else:
                parts[-1] += f"\n{cells}"
            free -= size
    return "\n".join(header), parts


def _label(reading: Reading) -> str | None:
    blocks = reading.content.blocks
    margins = [*(block for block in blocks if block.type in ("header", "footer")), *blocks[-1:]]
    folio = next((match[1] for block in margins if (match := _FOLIO.fullmatch(block.text.strip()))), None)
    return folio or (reading.facts.label if reading.facts else None)
