"""The person's terminal. While a job runs, whatever else would print there goes to a file."""

import copy
import os
import sys
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import IO

from rich.console import Console

FILE_COLUMNS = 1000  # Where no terminal says how long a line may be.


class Terminal:
    """Holds its own copies of the standard streams. Nothing printed is taken for markup."""

    def __init__(self) -> None:
        self.out, self.err = _console(1), _console(2)

    def aside(self) -> "Terminal":
        """For a job whose summary is not the command's result."""
        other = copy.copy(self)
        other.out = self.err
        return other

    def divert_noise(self, log: Path) -> None:
        """For the rest of the process, since Ray and its children write to the descriptors themselves."""
        log.parent.mkdir(parents=True, exist_ok=True)
        sys.stdout.flush()
        sys.stderr.flush()
        with log.open("ab") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)


def printable(text: str) -> str:
    """File names and page text may hold line breaks and terminal escape codes."""
    return "".join(" " if c in "\t\n\r" else ascii(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def page_ranges(pages: Iterable[int]) -> str:
    runs = [[page for _, page in run] for _, run in groupby(enumerate(sorted(pages)), lambda pair: pair[1] - pair[0])]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _console(descriptor: int) -> Console:
    stream = os.fdopen(os.dup(descriptor), "w", encoding="utf-8", errors="backslashreplace", buffering=1)
    return plain_console(stream)


def plain_console(stream: IO[str]) -> Console:
    return Console(file=stream, markup=False, highlight=False, emoji=False, soft_wrap=True)
