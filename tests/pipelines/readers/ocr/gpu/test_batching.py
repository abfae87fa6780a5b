from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Semaphore

import numpy as np
import pytest

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.gpu.batching import MAX_BATCH_COLUMNS, LineBatcher, batch_shape
from pipelines.readers.ocr.network import HEIGHT_PX, Guesses

BAD = 255


def line(tone: int, width_px: int = 512) -> Pixels:
    return np.full((HEIGHT_PX, width_px), tone, np.uint8)


class Recogniser:
    """Reads each line as its tone."""

    def __init__(self, most_lines: int = 1000) -> None:
        self.most_lines = most_lines
        self.batches: list[list[int]] = []  # The widths of their lines.

    def __call__(self, lines: Sequence[Pixels]) -> list[Guesses]:
        self.batches.append([one.shape[1] for one in lines])
        if len(lines) > self.most_lines:
            raise MemoryError
        if any(one[0, 0] == BAD for one in lines):
            raise ValueError("a bad line")
        return [Guesses(np.array([one[0, 0]]), np.ones(1, np.float32)) for one in lines]


class BusyWorker(ThreadPoolExecutor):
    """Starts no work until so many callers are waiting."""

    def __init__(self, callers: int) -> None:
        super().__init__(1)
        self._arrived = Semaphore(0)
        super().submit(lambda: [self._arrived.acquire() for _ in range(callers)])

    def submit(self, work: Callable[[], None]) -> Future:
        self._arrived.release()
        return super().submit(work)


def read_together(recogniser: Recogniser, pages: list[list[Pixels]]) -> list[Future]:
    with BusyWorker(len(pages)) as worker, ThreadPoolExecutor(len(pages)) as threads:
        batcher = LineBatcher(recogniser, worker)
        return [threads.submit(batcher, page) for page in pages]


def tones(guesses: list[Guesses]) -> list[int]:
    return [int(one.codes[0]) for one in guesses]


def test_pages_share_a_batch_and_each_gets_its_own_lines_in_order() -> None:
    recogniser = Recogniser()
    pages = [[line(10 * page + number, 400 + 8 * number) for number in range(3)] for page in range(8)]
    results = [tones(page.result()) for page in read_together(recogniser, pages)]
    assert results == [[10 * page + number for number in range(3)] for page in range(8)]
    assert list(map(len, recogniser.batches)) == [24]


def test_batches_are_bounded_and_keep_short_lines_from_long_ones() -> None:
    recogniser = Recogniser()
    read_together(recogniser, [[line(1, 4800), line(2, 64)] * 10, [line(3, 1000)] * 70])
    assert sum(map(len, recogniser.batches)) == 90
    for widths in recogniser.batches:
        rows, width_px = batch_shape(len(widths), max(widths))
        assert len(set(widths)) == 1 and rows * width_px <= MAX_BATCH_COLUMNS


def test_batches_come_in_few_shapes() -> None:
    shapes = {batch_shape(lines, width_px) for lines in range(1, 700) for width_px in range(32, 4801, 8)}
    assert len([shape for shape in shapes if shape[0] * shape[1] <= MAX_BATCH_COLUMNS]) < 200


def test_bad_line_fails_only_its_own_page() -> None:
    first, bad, last = read_together(Recogniser(), [[line(1), line(2)], [line(3), line(BAD)], [line(4)]])
    assert (tones(first.result()), tones(last.result())) == ([1, 2], [4])
    with pytest.raises(ValueError, match="a bad line"):
        bad.result()


def test_running_out_of_memory_halves_this_batch_and_later_ones() -> None:
    recogniser, lines = Recogniser(most_lines=16), [line(tone) for tone in range(32)]
    with ThreadPoolExecutor(1) as worker:
        batcher = LineBatcher(recogniser, worker)
        assert tones(batcher(lines)) == tones(batcher(lines)) == list(range(32))
    assert list(map(len, recogniser.batches)) == [32, 16, 16, 16, 16]
