"""What every kind of source file offers."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal, Protocol

from pipelines.model.page import PageFacts

if TYPE_CHECKING:
    from PIL.Image import Image

    from pipelines.documents.layer import Layer

ErrorCode = Literal["password", "damaged", "unsupported", "too_large"]

MAX_SIDE_PX = 30_000  # Of a rendering. OpenCV's warps stop at 32,767.


class DocumentError(Exception):
    """A file, or one of its pages, cannot be read. `code` is stored, and programs rely on it."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Document(Protocol):
    """An open file. Pages count from 1."""

    page_count: int
    metadata: dict[str, str]

    def facts(self, page: int) -> PageFacts: ...

    def layer(self, page: int) -> "Layer | None":
        """The page's own text and drawing, or None for a format that has only pixels."""

    def render(self, page: int, dpi: float, max_pixels: int) -> "Image":
        """The page as a viewer shows it, in RGB, at about `dpi` and never above `max_pixels`."""

    def digests(self, on_page: Callable[[], None]) -> Iterator[bytes | None]:
        """One for each page, by which it is known in another version of the file. None where that cannot be told."""

    def close(self) -> None: ...
