"""A process's connection to a corpus's writer. `writer_actor.py` describes the protocol."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import ray

from cluster.errors import PeciaError
from cluster.placement.plan import Plan
from cluster.settings import Settings
from pipelines.flow.actor_names import writer_name
from pipelines.flow.actors import UNRECORDED, Remote, on_this_node
from pipelines.flow.messages import JobOptions
from pipelines.flow.run_tracker import RunTracker
from pipelines.flow.writer_actor import HEARTBEAT_S, BegunRun, CorpusWriterActor
from pipelines.sources.files import DiscoveredSource

ROLE = "the corpus's writer"
END_TIMEOUT_S = 2  # The call is on its way by then, and the next heartbeat would end the run too.


class WriterClient:
    def __init__(self, corpus: str, plan: Plan, settings: Settings, name: str) -> None:
        self._corpus, self._plan, self._settings, self._name = corpus, plan, settings, name
        self._runs: set[str] = set()
        self.reconnect()

    @property
    def actor(self) -> CorpusWriterActor:
        return cast(CorpusWriterActor, Remote(self._handle, ROLE))

    def reconnect(self) -> None:
        """Starts the actor if there is none. It outlives this process for the sake of others, and Ray restarts it."""
        actor: Any = ray.remote(CorpusWriterActor).options(
            name=writer_name(self._corpus),
            get_if_exists=True,
            lifetime="detached",
            max_restarts=-1,
            max_concurrency=100_000,
            num_cpus=0,
            scheduling_strategy=on_this_node(),
            **UNRECORDED,
        )
        self._handle = actor.remote(self._corpus, self._plan, self._settings)

    async def keep_alive(self, keep_warm: bool = False) -> None:
        """Until it is cancelled."""
        while True:
            try:
                async with asyncio.timeout(HEARTBEAT_S):
                    await self.actor.heartbeat(self._name, set(self._runs), keep_warm)
            except TimeoutError:
                continue
            except PeciaError as error:
                logging.getLogger(__name__).warning("%s: %s", self._corpus, error)
                self.reconnect()
            await asyncio.sleep(HEARTBEAT_S)

    @asynccontextmanager
    async def run(
        self, run_id: str, sources: Sequence[DiscoveredSource], options: JobOptions
    ) -> AsyncIterator[tuple[RunTracker, BegunRun]]:
        self._runs.add(run_id)
        try:
            begun = await self.actor.begin(self._name, run_id, sources, options)
            yield cast(RunTracker, Remote(self._handle, ROLE, part=run_id)), begun
        finally:
            self._runs.remove(run_id)
            with suppress(PeciaError, TimeoutError):
                async with asyncio.timeout(END_TIMEOUT_S):
                    await self.actor.end(run_id)

    async def disconnect(self) -> bool:
        """True if this was the writer's last client. Another that comes just then starts a new one."""
        if was_last := await self.actor.disconnect(self._name):
            ray.kill(self._handle)
        return was_last
