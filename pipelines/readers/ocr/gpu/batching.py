"""Gathers the lines of all the pages that are being read into batches of like width."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.network import STEP_PX, Guesses

# The largest tensor holds 18,710 scores for each step, which is 150 MB for so many columns in half precision.
MAX_BATCH_COLUMNS = 32_768
_SMALL_BATCH_COLUMNS = 4096  # Starting a batch's kernels outweighs so little work, so its padding does not matter.


class _Waiting(NamedTuple):
    line: Pixels
    guesses: Future[Guesses]


class LineBatcher:
    """Any thread may call it. No line waits for company: a batch is what came while the last was running."""

    def __init__(
        self, run: Callable[[Sequence[Pixels]], list[Guesses]], worker: Executor, max_columns: int = MAX_BATCH_COLUMNS
    ) -> None:
        """`run` reads one batch, and raises MemoryError if it is too large. `worker` has one thread."""
        self._run = run
        self._worker = worker
        self._max_columns = max_columns
        self._queue: deque[list[_Waiting]] = deque()

    def __call__(self, lines: Sequence[Pixels]) -> list[Guesses]:
        waiting = [_Waiting(line, Future()) for line in lines]
        self._queue.append(waiting)
        self._worker.submit(self._drain)
        return [entry.guesses.result() for entry in waiting]

    def _drain(self) -> None:
        waiting = [entry for _ in range(len(self._queue)) for entry in self._queue.popleft()]
        waiting.sort(key=lambda entry: -entry.line.shape[-1])
        while waiting:
            count = self._batch_size(waiting)
            self._read(waiting[:count])
            del waiting[:count]

    def _batch_size(self, widest_first: Sequence[_Waiting]) -> int:
        widest_px = widest_first[0].line.shape[-1]
        for count, entry in enumerate(widest_first[1:], start=1):
            rows, width_px = batch_shape(count + 1, widest_px)
            mostly_padding = 2 * entry.line.shape[-1] < widest_px and rows * width_px > _SMALL_BATCH_COLUMNS
            if mostly_padding or rows * width_px > self._max_columns:
                return count
        return len(widest_first)

    def _read(self, batch: Sequence[_Waiting]) -> None:
        """A batch that fails is tried in halves, so that the fault reaches only the page that has it."""
        try:
            results = self._run([entry.line for entry in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0].guesses.set_exception(error)
                return
            if isinstance(error, MemoryError):
                rows, width_px = batch_shape(len(batch), batch[0].line.shape[-1])
                halved = max(_SMALL_BATCH_COLUMNS, rows * width_px // 2)
                self._max_columns = min(self._max_columns, halved)
        else:
            for entry, guesses in zip(batch, results, strict=True):
                entry.guesses.set_result(guesses)
            return
        # Outside the handler, since the error's traceback holds the failed batch's tensors.
        middle = len(batch) // 2
        self._read(batch[:middle])
        self._read(batch[middle:])


def batch_shape(lines: int, widest_px: int) -> tuple[int, int]:
    """Rows and width, from about a hundred shapes in all, because cuDNN makes a plan for each new one."""
    return _rounded_up(lines), STEP_PX * _rounded_up(widest_px // STEP_PX)


def _rounded_up(count: int) -> int:
    """To the next of 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on."""
    unit = 1 << max(0, count.bit_length() - 2)
    return count + -count % unit
