"""Live progress: a table on a terminal, and a line now and then anywhere else."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from cluster.settings import Lane, Pool
from jobs.cli.output.terminal import counted, duration, printable
from pipelines.pages.transitions import model_for_scans
from pipelines.store.coverage import Progress

RATE_WINDOW_S = 60
LINE_EVERY_S = 10


class Pace:
    """The recent rate of one kind of work."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()

    def note(self, now: float, done: int) -> None:
        if len(self._samples) == 1 and self._samples[0][1] == done:
            self._samples.clear()  # Waiting for a lane to start says nothing of its speed.
        self._samples.append((now, done))
        while len(self._samples) > 2 and now - self._samples[1][0] > RATE_WINDOW_S:
            self._samples.popleft()

    @property
    def per_second(self) -> float:
        (start, first), (end, last) = self._samples[0], self._samples[-1]
        return max(0, last - first) / (end - start) if end > start else 0.0

    def seconds_for(self, left: int) -> float | None:
        return 0.0 if not left else left / self.per_second if self.per_second else None


class ProgressDisplay:
    def __init__(self, console: Console, lanes: Sequence[Lane], files: int) -> None:
        self._console, self._files = console, files
        self._paces: dict[Lane, Pace] = {lane: Pace() for lane in lanes}
        self._embedding = Pace()
        self._live = Live(
            console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        )
        self._last_line = time.monotonic()
        self._notices_shown = 0

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, progress: Progress, replicas: Mapping[Pool, int]) -> None:
        now, coverage = time.monotonic(), progress.coverage
        for notice in progress.notices[self._notices_shown :]:
            self._console.print(printable(notice))
        self._notices_shown = len(progress.notices)
        for lane, pace in self._paces.items():
            pace.note(now, progress.lanes[lane].read)
        self._embedding.note(now, coverage.pages_embedded)
        if self._console.is_terminal:
            done = sum(lane.done for lane in progress.lanes.values()) + coverage.pages_embedded + coverage.pages_failed
            bar = ProgressBar(total=2 * coverage.pages_total or None, completed=done, width=52)
            self._live.update(Group(self._table(progress, replicas), bar, Text(), Text(self._headline(progress))))
            self._live.refresh()
        elif now - self._last_line >= LINE_EVERY_S:
            self._last_line = now
            lanes = (
                f"{name} {progress.lanes[name].read:,} at {pace.per_second:.1f}/s" for name, pace in self._paces.items()
            )
            self._console.print(f"{self._headline(progress)} ({', '.join(lanes)})")

    def _headline(self, progress: Progress) -> str:
        coverage = progress.coverage
        parts = [
            f"{coverage.pages_searched:,} of {coverage.pages_total:,} pages read, {coverage.pages_embedded:,} embedded"
        ]
        if coverage.pages_provisional:
            parts.append(f"{coverage.pages_provisional:,} provisional")
        if coverage.pages_failed:
            parts.append(f"{coverage.pages_failed:,} failed")
        if coverage.documents_unopened:
            parts.append(f"{counted(coverage.documents_unopened, 'file')} to open")
        if progress.waiting_for:
            parts.append(f"paused until the sources are back: {printable(progress.waiting_for)}")
        elif (left := self.seconds_left(progress)) is not None:
            parts.append(f"about {duration(left)} left")
        return ", ".join(parts)

    def seconds_left(self, progress: Progress) -> float | None:
        """The stages overlap, so the slowest decides. Files not yet opened are taken to be like the others."""
        coverage = progress.coverage
        opened = self._files - coverage.documents_unopened
        if not opened or not coverage.pages_total:
            return None
        more = coverage.documents_unopened / opened
        times = []
        for name, pace in self._paces.items():
            lane, next_after_ocr = progress.lanes[name], name == model_for_scans(self._paces)
            left = lane.waiting + (progress.lanes["ocr"].bound_for_model if next_after_ocr else 0)
            times.append(pace.seconds_for(left + round(more * (left + lane.read))))
        unembedded = round(coverage.pages_total * (1 + more)) - coverage.pages_embedded - coverage.pages_failed
        times.append(self._embedding.seconds_for(unembedded))
        return None if None in times else max(time or 0.0 for time in times)

    def _table(self, progress: Progress, replicas: Mapping[Pool, int]) -> Table:
        table = Table("lane", box=None, pad_edge=False, header_style="dim")
        for column in ("read", "waiting", "pages/s", "replicas"):
            table.add_column(column, justify="right", min_width=9)
        for name, pace in self._paces.items():
            lane = progress.lanes[name]
            running = "" if name == "text" else str(replicas.get(name) or ("starting" if lane.waiting else 0))
            table.add_row(name, f"{lane.read:,}", f"{lane.waiting:,}", f"{pace.per_second:.1f}", running)
        return table
