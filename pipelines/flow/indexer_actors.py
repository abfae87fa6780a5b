"""The processes that embed and seal: where they run, and which of them corpora share."""

import asyncio
import threading
import time
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import ray
from ray.actor import ActorHandle
from ray.exceptions import OutOfMemoryError, RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.placement.hardware import holds_gpu
from cluster.placement.plan import Plan
from pipelines.flow.actors import UNRECORDED
from pipelines.flow.niceness import EMBEDDING, yield_to_others
from pipelines.indexing.tasks import Outcome, Task
from pipelines.storage.storage import Storage
from pipelines.store.contents import OutdatedError

if TYPE_CHECKING:
    from pipelines.indexing.embed_and_seal import Indexing

MOST_DEATHS = 5  # In a row, on one piece of work.
SHARED_IDLE_S = 20  # A shared indexer belongs to no corpus, and so ends by itself.
OPEN_CORPORA = 8

Opening = tuple[str, float, float]  # A corpus, the patience for its storage, and when its writer opened it.


class Indexer:
    def __init__(self, shared: bool) -> None:
        yield_to_others(EMBEDDING)
        self._indexing = lru_cache(OPEN_CORPORA)(_open)
        self._idle_since: float | None = time.monotonic()
        if shared:
            threading.Thread(target=self._end_when_idle, args=(ray.get_runtime_context().current_actor,)).start()

    def index(self, opening: Opening, work: list[Task]) -> list[Outcome]:
        self._idle_since = None
        try:
            return [_outcome(self._indexing(opening), task) for task in work]
        finally:
            self._idle_since = time.monotonic()

    def _end_when_idle(self, actor: ActorHandle[Any]) -> None:
        while (since := self._idle_since) is None or time.monotonic() - since < SHARED_IDLE_S:
            time.sleep(1)
        ray.kill(actor)


def _outcome(indexing: "Indexing", task: Task) -> Outcome:
    try:
        return [indexing.seal(task.to_seal)] if task.to_seal else indexing.embed(task.doc_id, task.pages)
    except OutdatedError as error:  # It concerns this document alone.
        return error


def _open(opening: Opening) -> "Indexing":
    """Again for each opening, since the corpus may have changed its embedder in between."""
    from pipelines.indexing.embed_and_seal import Indexing

    corpus, patience_s, _ = opening
    return Indexing(Storage(corpus, patience_s), use_gpu=holds_gpu())


class IndexerHandle:
    """A corpus's indexer number `place`. It is started when first needed, and replaced when it or its node is lost.

    Those on GPUs are one to a node, and serve every corpus: cards have room set aside for no more.
    No indexer holds a core, so that however few nodes are up, some are left for rendering.
    """

    def __init__(self, plan: Plan, place: int, opening: Opening) -> None:
        self._gpus, self._place, self._opening = plan.indexer_gpus, place, opening
        self._actor: ActorHandle[Any] | None = None

    async def index(self, work: list[Task], deaths: int = 0) -> list[Outcome]:
        actor = self._actor = self._actor or self._start()
        try:
            outcomes: list[Outcome] = await actor.index.remote(self._opening, work)
        except (RayActorError, OutOfMemoryError):
            self.close()
            if deaths == MOST_DEATHS:
                raise
            await asyncio.sleep(2**deaths)  # Ray takes some seconds to learn that a node is gone.
            return await self.index(work, deaths + 1)
        return outcomes

    def close(self) -> None:
        if self._actor and not self._gpus:
            ray.kill(self._actor)
        self._actor = None

    def _start(self) -> Any:
        needed = "GPU" if self._gpus else "CPU"
        nodes = sorted(node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get(needed))
        place = self._place % max(1, len(nodes))
        options: dict[str, Any] = {"num_cpus": 0, "num_gpus": self._gpus, **UNRECORDED}
        if nodes:  # Or else Ray's autoscaler starts one.
            options["scheduling_strategy"] = NodeAffinitySchedulingStrategy(nodes[place], soft=True)
        if self._gpus:
            options |= {"name": f"indexer:{place}", "get_if_exists": True, "lifetime": "detached"}
        return ray.remote(Indexer).options(**options).remote(bool(self._gpus))
