"""Cuts a reading into passages. The same reading always gives the same ones, so keyword and vector hits agree."""

from collections.abc import Iterator

from semantic_text_splitter import TextSplitter

from pipelines.page import Block, Box
from pipelines.reading import Chunk, Reading
from pipelines.search.locate import boxes_of, rounded

# In UTF-8 bytes, which track tokens across scripts better than characters do. Fits a window of 512 tokens.
CHUNK_BYTES = 1000
SECTION_CHARACTERS = 120


def _size(text: str) -> int:
    return len(text.encode())


_splitter = TextSplitter.from_callback(_size, CHUNK_BYTES)


def chunks_of(reading: Reading) -> tuple[Chunk, ...]:
    chunks: list[Chunk] = []
    section, after_heading = "", False
    for block in reading.content.blocks:
        is_heading = block.type == "heading"
        fresh = is_heading and not after_heading
        if is_heading:
            section = block.text[:SECTION_CHARACTERS]
        for text, boxes in _pieces(block):
            if chunks and not fresh and (after_heading or _size(chunks[-1].text + text) <= CHUNK_BYTES):
                text, boxes = f"{chunks[-1].text}\n{text}", chunks.pop().boxes + boxes
            chunks.append(Chunk(reading.page, text, section, boxes))
            fresh, after_heading = False, is_heading and _size(text) < CHUNK_BYTES // 4
    return tuple(chunks)


def searchable_text(chunk: Chunk) -> str:
    return chunk.text if chunk.section in chunk.text else f"{chunk.section}\n{chunk.text}"


def _pieces(block: Block) -> Iterator[tuple[str, tuple[Box, ...]]]:
    pieces = _splitter.chunks(block.text)
    for piece in pieces:
        yield piece, (boxes_of(piece, [block]) if len(pieces) > 1 else ()) or (rounded(block.box),)
