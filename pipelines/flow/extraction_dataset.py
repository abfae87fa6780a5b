"""An extraction's batches as a Ray Data dataset of tasks."""

import math
from collections.abc import Generator, Iterable, Sequence
from functools import partial

import msgspec
import pyarrow as pa

from pipelines.extraction.worker import Item, Outcome, Task, extract_batch
from pipelines.flow.actors import explained, worker_pool
from pipelines.flow.dataset import named_dataset
from pipelines.flow.niceness import OCR, yield_to_others


def run_batches(
    name: str, cpus: int, task: Task, batches: Sequence[Sequence[Item]]
) -> Generator[Sequence[Outcome], None, None]:
    """Gives each batch's outcomes when it is done. Closing this stops the dataset."""
    tasks = min(cpus, len(batches))
    share = task.method._replace(requests_at_once=math.ceil(task.method.requests_at_once / tasks))
    rows = [{"batch": msgspec.msgpack.encode(batch)} for batch in batches]
    work = partial(extract_block, task._replace(method=share))
    dataset = named_dataset(name, rows, len(rows), work, tasks, runtime_env=worker_pool("extract"))
    try:
        blocks: Iterable[pa.Table] = dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        for block in blocks:
            yield from (msgspec.msgpack.decode(row, type=list[Outcome]) for row in block["outcomes"].to_pylist())
    except Exception as error:
        raise explained(error) from error


def extract_block(task: Task, block: pa.Table) -> pa.Table:
    yield_to_others(OCR)
    batches = (msgspec.msgpack.decode(row, type=list[Item]) for row in block["batch"].to_pylist())
    return pa.table({"outcomes": [msgspec.msgpack.encode(extract_batch(task, batch)) for batch in batches]})
