"""The survey as a Ray Data dataset, which shards a job's sources over tasks.

Tasks run in workers that are warm already, where an actor pool would start new processes for each job. The shards
that they find go to the dispatchers through the corpus's writer: as rows, they would wait for their block's slowest.
"""

import asyncio
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa
import ray.data

from pipelines.flow.actors import worker_pool
from pipelines.flow.job import Job
from pipelines.flow.survey_stage import SurveyStage
from pipelines.sources.files import DiscoveredSource

SOURCES_PER_BLOCK = 200  # A task surveys its block's sources side by side.
CPUS_PER_TASK = 32  # Parsing for so many keeps one task busy with handing it out.

Rows = list[dict[str, bytes]]
Work = Callable[[pa.Table], pa.Table]


def survey_dataset(job: Job, sources: Sequence[DiscoveredSource]) -> None:
    """Returns when every text layer is committed, and every other page waits for a lane."""
    tasks = math.ceil(job.plan.cpus / CPUS_PER_TASK)
    rows = [{"source": msgspec.msgpack.encode(found)} for found in sources]
    survey = partial(survey_block, job, math.ceil(job.plan.cpus / tasks))
    _run(job.name, rows, survey, tasks + 1)  # One more, so that a block's last pages idle no core.


def warm_dataset() -> None:
    """Starts Ray Data's own actors, and a worker for the survey."""
    _run("pecia-warm-up", [{"source": b""}], _unchanged, 1)


def named_dataset(name: str, rows: Rows, blocks: int, work: Work, tasks: int, **placement: Any) -> ray.data.Dataset:
    """Its tasks hold no core, since a job's lanes may hold them all."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.raise_original_map_exception = True  # Or a task's error comes without its cause.
    context.execution_no_progress_timeout_s = -1  # A block gives no row for as long as its sources are away.
    dataset: ray.data.Dataset = ray.data.from_items(rows, override_num_blocks=blocks).map_batches(
        work,
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.TaskPoolStrategy(size=min(tasks, blocks)),
        num_cpus=0,
        **placement,
    )
    dataset.set_name(name)
    return dataset


def _run(name: str, rows: Rows, work: Work, tasks: int) -> None:
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}  # GPU nodes come and go.
    blocks = math.ceil(len(rows) / SOURCES_PER_BLOCK)
    dataset = named_dataset(name, rows, blocks, work, tasks, label_selector=here, runtime_env=worker_pool("survey"))
    for _ in dataset.iter_internal_ref_bundles():
        pass


def _unchanged(block: pa.Table) -> pa.Table:
    return block


def survey_block(job: Job, cpus: int, block: pa.Table) -> pa.Table:
    sources = [msgspec.msgpack.decode(row, type=DiscoveredSource) for row in block["source"].to_pylist()]
    asyncio.run(SurveyStage(job, cpus).run(sources))
    return pa.table({"sources": [len(sources)]})
