"""The pipeline. Embedding and sealing follow each commit, in `indexer.py`."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import ray.data
from ray.data import ActorPoolStrategy

from pipelines.flow.actors import on_this_node
from pipelines.flow.dispatch_stage import DispatchStage
from pipelines.flow.job import Job
from pipelines.flow.survey_stage import SurveyStage
from pipelines.sources.files import DiscoveredSource

# A block for each document would make a large job slow to start, and one for all would make a small job serial.
MOST_SOURCES_PER_BLOCK = 50
LEAST_BLOCKS = 64
CPUS_PER_SURVEYOR = 32
BLOCKS_PER_READER = 32
MOST_BLOCKS_PER_ACTOR = 256


def digitise(job: Job, sources: Sequence[DiscoveredSource]) -> None:
    """Returns when every page of the sources is committed."""
    plan = job.plan
    surveyors = math.ceil(plan.cpus / CPUS_PER_SURVEYOR)
    tasks = math.ceil(plan.cpus / surveyors) + 1
    # Both stages stay on this node: GPU nodes come and go, and an actor there would keep an idle one up.
    here = on_this_node()
    _configure()

    dataset: ray.data.Dataset = ray.data.from_items(
        [{"source": msgspec.msgpack.encode(found)} for found in sources],
        override_num_blocks=max(min(len(sources), LEAST_BLOCKS), len(sources) // MOST_SOURCES_PER_BLOCK),
    )
    stages: list[tuple[Any, tuple[Job, int], ActorPoolStrategy]] = [
        (SurveyStage, (job, tasks), _pool(surveyors, 2 * tasks)),
        (DispatchStage, (job, tasks), _pool(job.readers, max(BLOCKS_PER_READER, 3 * job.slots))),
    ]
    for stage, arguments, pool in stages:
        dataset = dataset.map_batches(
            stage,
            fn_constructor_args=arguments,
            compute=pool,
            num_cpus=0,
            scheduling_strategy=here,
            batch_size=None,
            batch_format="pyarrow",
        )
    dataset.set_name(f"pecia-{job.id}")
    for _ in dataset.iter_internal_ref_bundles():
        pass


def _pool(actors: int, blocks: int) -> ActorPoolStrategy:
    blocks = min(blocks, MOST_BLOCKS_PER_ACTOR)
    return ActorPoolStrategy(size=actors, max_concurrent_calls_per_actor=blocks, max_tasks_in_flight_per_actor=blocks)


def _configure() -> None:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    # A long scan gives the dataset no row for hours, while its pages are being committed all along.
    context.execution_no_progress_timeout_s = -1
