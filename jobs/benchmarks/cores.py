"""Gives vLLM's CPU build cores of its own, so that it stands for a GPU, which nothing else of a job competes for."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

LOOK_S = 2
_COMPUTING = "VLLM::Worker"  # The title of the process that runs the model.


@contextmanager
def engine_apart() -> Iterator[None]:
    """This process and all that it starts keep to the first core. vLLM's workers are moved to the others."""
    cores = os.sched_getaffinity(0)
    first, done = min(cores), threading.Event()

    def move_workers() -> None:
        while not done.wait(LOOK_S):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess, ProcessLookupError):
                    threads = process.threads() if " ".join(process.cmdline()).startswith(_COMPUTING) else ()
                    for thread in threads:
                        os.sched_setaffinity(thread.id, cores - {first} or cores)

    os.sched_setaffinity(0, {first})
    mover = threading.Thread(target=move_workers)
    mover.start()
    try:
        yield
    finally:
        done.set()
        mover.join()
        os.sched_setaffinity(0, cores)
