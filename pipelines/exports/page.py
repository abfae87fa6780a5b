"""A page as every format takes it."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from pipelines.model.page import Block, Content, PageFacts
from pipelines.model.reading import Reading
from pipelines.store.state import PageState


class ExportPage(NamedTuple):
    number: int
    state: PageState
    reading: Reading | None  # None until it has been read.

    @property
    def content(self) -> Content:
        return self.reading.content if self.reading else Content()

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.content.blocks

    @property
    def facts(self) -> PageFacts | None:
        return self.reading.facts if self.reading else None

    @property
    def upright_aspect(self) -> float:
        """Its width by its height, once it is turned so that its text is upright."""
        aspect = self.facts.width_pt / self.facts.height_pt if self.facts else 1
        return 1 / aspect if self.content.rotation % 180 else aspect

    @property
    def status(self) -> str:
        return self.state.status or "unread"

    @property
    def missing(self) -> bool:
        return self.status in ("unread", "failed")

    @property
    def note(self) -> str | None:
        """What a reader must know before trusting the page."""
        if self.reading is None:
            return f"Page {self.number} has not been read yet."
        if self.missing:
            return f"Page {self.number} could not be read: {' '.join((self.reading.error or '').split())}"
        if self.state.due:
            return f"Page {self.number} is provisional: a better reading is due."
        if self.state.low:
            return f"Page {self.number} was read with low confidence ({self.content.confidence:.2f})."
        return None

    def with_blocks(self, blocks: tuple[Block, ...]) -> "ExportPage":
        return self._replace(
            reading=self.reading and replace(self.reading, content=replace(self.content, blocks=blocks))
        )

    def only(self, types: Collection[str], before: tuple[Block, ...]) -> "ExportPage":
        """With the blocks of these types, whose references still hold. `before` are all those of the page before."""
        here, there = (_positions(blocks, types) for blocks in (self.blocks, before))
        kept = (block for block in self.blocks if block.type in types)
        return self.with_blocks(
            tuple(replace(one, caption_of=here.get(one.caption_of), continues=there.get(one.continues)) for one in kept)
        )


def _positions(blocks: tuple[Block, ...], types: Collection[str]) -> dict[int | None, int]:
    kept = (old for old, block in enumerate(blocks) if block.type in types)
    return {old: new for new, old in enumerate(kept)}
