"""A plain pool of processes, one for each core: what Pecia is measured against."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.synchronize import Barrier
from typing import TypeVar

from msgspec.structs import replace

from pipelines.pages.shards import Shard

Result = TypeVar("Result")


def pooled(
    read: Callable[[Shard], Result], shards: Sequence[Shard], warm_up: Sequence[Shard], cores: int
) -> tuple[list[Result], float]:
    """The results, and pages a second. Before the clock starts, each process reads the first pages of `warm_up`."""
    context = multiprocessing.get_context("spawn")
    arguments = (read, [replace(shard, pages=shard.pages[:1]) for shard in warm_up], context.Barrier(cores))
    with ProcessPoolExecutor(cores, context, _warm_up, arguments) as pool:
        list(pool.map(int, range(cores)))
        start = time.perf_counter()
        results = list(pool.map(read, shards))
        return results, pages_in(shards) / (time.perf_counter() - start)


def pages_in(shards: Sequence[Shard]) -> int:
    return sum(len(shard.pages) for shard in shards)


def _warm_up(read: Callable[[Shard], object], shards: Sequence[Shard], all_warm: Barrier) -> None:
    for shard in shards:
        read(shard)
    all_warm.wait()
