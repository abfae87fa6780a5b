"""Ends the process when native code hangs. Nothing gentler interrupts a C loop that holds the interpreter's lock."""

import faulthandler
import sys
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
