"""Text reduced to what a model, a text layer and the ink can be expected to agree on."""

import re
import unicodedata

from pipelines.model.page import Block

_LATEX_COMMAND = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[a-zA-Z]+")
_NOT_LETTER = re.compile(r"[\W_]+")


def folded(text: str) -> str:
    """Only its letters and digits, without case or accents."""
    return _NOT_LETTER.sub("", unicodedata.normalize("NFKD", text).casefold())


def count_letters(block: Block) -> int:
    """The letters and digits that the block says are on the page."""
    return len(_NOT_LETTER.sub("", _LATEX_COMMAND.sub("", block.text)))
