"""Why vLLM's engine process ended. vLLM tells its parent only to "see root cause above", which is in the output."""

import re
from pathlib import Path

_OUTPUTS = (Path("/proc/self/fd/1"), Path("/proc/self/fd/2"))  # In a replica, Ray's log files.
_TAIL_BYTES = 1 << 20
_ERROR = re.compile(r"\bERROR .*?\] (?:[\w.]+\.)?(\w*(?:Error|Exception)(?:: .*)?)$", re.MULTILINE)
_ONLY_A_POINTER = re.compile(r"see (?:the )?(?:root cause|stack trace)", re.IGNORECASE)


class EngineOutput:
    """What this process and its children have written since it was made."""

    def __init__(self) -> None:
        self._starts = {file: file.stat().st_size for file in _OUTPUTS if file.is_file()}

    def last_error(self) -> str | None:
        return last_error("\n".join(_tail(file, start) for file, start in self._starts.items()))


def last_error(output: str) -> str | None:
    """The exception that ends the last traceback which names a cause."""
    causes = [error.strip() for error in _ERROR.findall(output) if not _ONLY_A_POINTER.search(error)]
    return causes[-1] if causes else None


def _tail(file: Path, start: int) -> str:
    with file.open("rb") as stream:
        stream.seek(max(start, file.stat().st_size - _TAIL_BYTES))
        return stream.read().decode(errors="replace")
