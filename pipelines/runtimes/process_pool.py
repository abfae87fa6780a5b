"""Processes for work on source files where Ray is not running. One that crashes or hangs takes only its own call."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from queue import SimpleQueue
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class ProcessPool:
    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        # A pool for each process, since a crash breaks every call in its pool.
        self._idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
        for _ in range(count):
            self._idle.put(_process())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().shutdown()

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result | None]:
        """In order. None where the process ended."""

        def call(item: Item) -> Result | None:
            process = self._idle.get()
            try:
                return process.submit(work, item).result()
            except BrokenProcessPool:
                process = _process()
                return None
            finally:
                self._idle.put(process)

        return self._threads.map(call, items)


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_prepare)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends the work.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Native parsers and the watchdog write there.
