"""A file of questions, one JSON object a line."""

import sys
from pathlib import Path

import msgspec

from cluster.errors import UsageError
from pipelines.search.results import Turn


class BatchLine(msgspec.Struct):
    """Other keys are ignored, so a file may carry its own answers and ids."""

    question: str
    doc: str | list[str] | None = None
    history: tuple[Turn, ...] = ()


def read_batch(file: Path) -> list[tuple[int, BatchLine]]:
    """With line numbers. The whole file is checked before any question is answered. `-` is standard input."""
    try:
        text = (sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    lines = []
    # Not splitlines, which also splits at characters that JSON allows inside a string.
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        try:
            if line.strip():
                lines.append((number, msgspec.json.decode(line.strip(), type=BatchLine)))
        except msgspec.DecodeError as error:
            raise UsageError(
                f'{file}, line {number} should be like {{"question": "...", "doc": "..."}}: {error}'
            ) from None
    return lines
