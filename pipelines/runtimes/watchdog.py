"""Ends the process when native code hangs. Nothing gentler interrupts a C loop that holds the interpreter's lock."""

import faulthandler
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Watchdog:
    def __init__(self, limit_s: float) -> None:
        self._limit_s = limit_s

    def restart(self) -> None:
        assert sys.__stderr__
        faulthandler.dump_traceback_later(self._limit_s, exit=True, file=sys.__stderr__)


@contextmanager
def time_limit(limit_s: float) -> Iterator[Watchdog]:
    """A process has one such timer, so these do not nest."""
    watchdog = Watchdog(limit_s)
    watchdog.restart()
    try:
        yield watchdog
    finally:
        faulthandler.cancel_dump_traceback_later()


class SharedTimeLimit:
    """The same limit for each of several threads' pages. The one timer follows the page that began first."""

    def __init__(self, limit_s: float) -> None:
        self._limit_s = limit_s
        self._deadlines: list[float] = []
        self._lock = threading.Lock()

    @contextmanager
    def page(self) -> Iterator[None]:
        with self._lock:
            deadline = time.monotonic() + self._limit_s
            self._deadlines.append(deadline)
            self._set_timer()
        try:
            yield
        finally:
            with self._lock:
                self._deadlines.remove(deadline)
                self._set_timer()

    def _set_timer(self) -> None:
        if self._deadlines:
            Watchdog(max(self._deadlines[0] - time.monotonic(), 0.001)).restart()
        else:
            faulthandler.cancel_dump_traceback_later()
