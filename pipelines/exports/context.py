"""What a format works with: temporary files, and other processes for the steps that open a source."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cluster.errors import PeciaError
from pipelines.documents.base import DocumentError
from pipelines.runtimes.watchdog import Watchdog, time_limit
from pipelines.sources.errors import SourceUnavailableError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Calls a function on each item in another process of this machine. In order, and None where the process ended.
Runner = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

SOFTWARE, VERSION = "Pecia", version("pecia")


class Output(NamedTuple):
    """A finished file, or the folder of a bag. Whoever takes it moves or deletes it."""

    name: str  # A relative path with forward slashes.
    path: Path
    document: str = ""

    def files(self) -> list["Output"]:
        if not self.path.is_dir():
            return [self]
        paths = sorted(path for path in self.path.rglob("*") if path.is_file())
        return [self._replace(name=f"{self.name}/{one.relative_to(self.path).as_posix()}", path=one) for one in paths]


class Problem(NamedTuple):
    """Something that was asked for and is not in the export."""

    document: str
    cause: str


Outputs = Iterator[Output | Problem]


class StepContext(NamedTuple):
    passwords: Sequence[str]
    watchdog: Watchdog  # A step over several pages restarts it for each.


Step = Callable[[Item, StepContext], Result]


class _Call(NamedTuple):
    step: Step[Any, object]
    item: object
    passwords: Sequence[str]
    limit_s: float


class ExportContext:
    def __init__(self, scratch: Path, runner: Runner, page_timeout_s: float, passwords: Sequence[str] = ()) -> None:
        self._scratch, self._runner, self._limit_s, self._passwords = scratch, runner, page_timeout_s, passwords

    def new_path(self) -> Path:
        return self._scratch / secrets.token_hex(8)

    def text_file(self, parts: Iterable[str]) -> Path:
        path = self.new_path()
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(parts)
        return path

    def each(self, step: Step[Item, Result], items: Sequence[Item], patience: int = 1) -> Iterator[Result | PeciaError]:
        """Each call may take as long as `patience` pages."""
        calls = [_Call(step, item, self._passwords, patience * self._limit_s) for item in items]
        for outcome in self._runner(export_step, calls):
            yield outcome[0] if outcome else PeciaError("opening the source file crashed, or took too long")

    def run(self, step: Step[Item, Result], item: Item, patience: int = 1) -> Result:
        (outcome,) = self.each(step, [item], patience)
        if isinstance(outcome, PeciaError):
            raise outcome
        return outcome


def export_step(call: _Call) -> tuple[object]:
    """A failure is returned, as not every exception of a native library can cross to another process."""
    try:
        with time_limit(call.limit_s) as watchdog:
            return (call.step(call.item, StepContext(call.passwords, watchdog)),)
    except (DocumentError, SourceUnavailableError, PeciaError) as error:
        return (PeciaError(str(error)),)
    except Exception as error:
        return (PeciaError(f"{type(error).__name__}: {error}"),)
