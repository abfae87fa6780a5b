"""Starts the workers that a job needs, and has them import their code, before the job has work for them."""

import asyncio
import importlib
import time

from pipelines.flow.isolation import isolated_here

MOST_WARM_PARSERS = 4
OVERLAP_S = 0.3  # Or the first worker to be ready would take every task.


async def warm_parsers(cpus: int) -> None:
    await asyncio.gather(*(isolated_here(_load_parsers) for _ in range(min(cpus, MOST_WARM_PARSERS))))


def _load_parsers() -> None:
    for module in ("pipelines.pages.steps", "pipelines.documents.opening"):
        importlib.import_module(module)
    time.sleep(OVERLAP_S)
