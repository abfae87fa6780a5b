"""The processes that embed and seal. A cluster's corpora share them, so each loads the model once."""

import asyncio
import threading
import time
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import ray
from ray.actor import ActorHandle
from ray.exceptions import OutOfMemoryError, RayActorError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.placement.hardware import holds_gpu
from cluster.placement.plan import Plan
from pipelines.flow.actors import UNRECORDED
from pipelines.flow.niceness import EMBEDDING, yield_to_others
from pipelines.indexing.tasks import IndexOutcome, IndexTask
from pipelines.storage.storage import Storage

if TYPE_CHECKING:
    from pipelines.indexing.embed_and_seal import Indexer

MOST_DEATHS = 5  # In a row, on one piece of work.
IDLE_S = 25  # An indexer belongs to no corpus, and so ends by itself.
CORPORA_AT_ONCE = 8  # Each in a thread, so that one whose storage is away holds up no other.


class CorpusAddress(NamedTuple):
    location: str
    patience_s: float
    loaded_at: float  # When its writer loaded it. It may have another embedder each time.


class IndexerActor:
    def __init__(self) -> None:
        self._indexer = lru_cache(CORPORA_AT_ONCE)(_open)
        self._calls: set[int] = set()  # Their threads.
        self._last_call = time.monotonic()
        threading.Thread(target=self._end_when_idle, args=(ray.get_runtime_context().current_actor,)).start()

    def index(self, corpus: CorpusAddress, tasks: list[IndexTask]) -> list[IndexOutcome]:
        """With no tasks, it loads the corpus's model and stays a while longer."""
        yield_to_others(EMBEDDING)
        self._calls.add(threading.get_ident())
        try:
            indexer = self._indexer(corpus)
            if not tasks:
                indexer.embedder.passages(["warm", "up"])
            return indexer.index(tasks)
        finally:
            self._last_call = time.monotonic()
            self._calls.remove(threading.get_ident())

    def _end_when_idle(self, actor: ActorHandle[Any]) -> None:
        while (left_s := IDLE_S if self._calls else self._last_call + IDLE_S - time.monotonic()) > 0:
            time.sleep(left_s)
        ray.kill(actor)


def _open(corpus: CorpusAddress) -> "Indexer":
    from pipelines.indexing.embed_and_seal import Indexer  # The writer, which imports this module, needs no models.

    return Indexer(Storage(corpus.location, corpus.patience_s), use_gpu=holds_gpu())


class IndexerHandle:
    """The cluster's indexer of this number. It is started when needed, and again when it has ended or died.

    Ray's own restarts would not bring back one that has ended by itself, nor choose another node for it.
    """

    def __init__(self, plan: Plan, number: int, corpus: CorpusAddress) -> None:
        self._gpus, self._number, self._corpus = plan.indexer_gpus, number, corpus
        self._actor: Any = None

    async def index(self, tasks: list[IndexTask], deaths: int = 0) -> list[IndexOutcome]:
        self._actor = self._actor or await asyncio.to_thread(self._find_or_start)
        try:
            outcomes: list[IndexOutcome] = await self._actor.index.remote(self._corpus, tasks)
        except (RayActorError, OutOfMemoryError):
            self._actor = None
            if deaths == MOST_DEATHS:
                raise
            await asyncio.sleep(2**deaths - 1)  # Ray takes some seconds to learn that a node is gone.
            return await self.index(tasks, deaths + 1)
        return outcomes

    def _find_or_start(self) -> Any:
        """Those on GPUs are one to a node, since cards have room set aside for no more."""
        needed = "GPU" if self._gpus else "CPU"
        nodes = sorted(node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get(needed))
        place = self._number % max(1, len(nodes))
        options: dict[str, Any] = {
            "name": f"indexer:{needed}:{place if self._gpus else self._number}",
            "get_if_exists": True,
            "lifetime": "detached",
            "max_concurrency": CORPORA_AT_ONCE,
            "num_cpus": 0,  # However few nodes are up, some cores must be left for rendering.
            "num_gpus": self._gpus,
        }
        if nodes:  # Or else Ray's autoscaler starts one.
            options["scheduling_strategy"] = NodeAffinitySchedulingStrategy(nodes[place], soft=True)
        return ray.remote(IndexerActor).options(**options, **UNRECORDED).remote()
