"""The files that come into a folder, each once it is completely written."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import watchfiles

from cluster.errors import PeciaError
from pipelines.sources.disk import Folders
from pipelines.sources.export_folders import export_folder_of
from pipelines.sources.files import File, relative
from pipelines.sources.roots import Roots

TICK_S = 0.5
# What browsers, editors and copying programs call a file until it is whole.
PARTIAL = (".part", ".partial", ".filepart", ".crdownload", ".download", ".opdownload", ".tmp", ".temp", ".!qb", "~")


class Tick(NamedTuple):
    arrived: list[File]
    quiet: bool  # No other file is on its way.


class Arrivals:
    def __init__(self, folder: str, settle_s: float, poll_s: float) -> None:
        self._folder, self._settle_s, self._poll_s = folder, settle_s, poll_s
        self._folders = Folders(self._counts)
        self._settling: dict[str, tuple[File, float]] = {}  # By path: the file as it has been since that time.
        self._settled: dict[str, File] = {}
        self._listed_at: float | None = None

    def ticks(self) -> Iterator[Tick]:
        return (self.look(changed, time.monotonic()) for changed in self._changes())

    def look(self, changed: Iterable[str], now: float) -> Tick:
        """Stillness is timed by this machine's clock, since a copy may keep its original's time."""
        own = Roots([self._folder])  # Like a listing, it passes over a corpus that lies in the folder.
        places = {*filter(own.allows, changed), *self._settling}
        if self._listed_at is None or now - self._listed_at >= self._poll_s:
            self._listed_at, places = now, {self._folder, *self._settling}
        found = {file.address: file for place in places for file in self._at(place)}
        before, self._settling, arrived = self._settling, {}, []
        for path, file in sorted(found.items()):
            if self._settled.get(path) == file or not file.size:  # A scanner may create its file long before.
                continue
            earlier, since = before.get(path, (None, now))
            if earlier != file or now - since < self._settle_s:
                self._settling[path] = (file, since if earlier == file else now)
            else:
                self._settled[path] = file
                if self._folders.kind(file):
                    arrived.append(file)
        return Tick(arrived, not self._settling)

    def _at(self, place: str) -> list[File]:
        with suppress(PeciaError):  # Such as a mount that is away. The next listing tries again.
            if self._counts(place):
                return [file] if (file := self._folders.file(place)) else self._folders.below(place)
        return []

    def _counts(self, path: str) -> bool:
        names = relative(path, self._folder).lower().split("/")
        passing = any(name.startswith((".", "~$")) or name.endswith(PARTIAL) for name in names)
        return not passing and os.access(path, os.R_OK) and not export_folder_of(path, self._folder)

    def _changes(self) -> Iterator[Iterable[str]]:
        """Events only make it quicker. Listing finds everything, so it goes on where there can be none."""
        with suppress(OSError, RuntimeError):
            tick_ms = int(1000 * TICK_S)
            for changes in watchfiles.watch(
                self._folder, watch_filter=None, debounce=tick_ms, rust_timeout=tick_ms, yield_on_timeout=True
            ):
                yield (path for change, path in changes if change != watchfiles.Change.deleted)
        while True:
            yield ()
            time.sleep(TICK_S)
