"""Fits the lanes, the embedder and the answer model to the hardware, or says why they can never fit."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from cluster.errors import UsageError
from cluster.placement import cards
from cluster.placement.cards import HELPER_SHARE, Allotment, CardAllocation, Demand, NoRoomError, allot
from cluster.placement.hardware import Hardware
from cluster.settings import LANES, VISION_LANES, Lane, Pool, Settings, VisionSettings

LOOK_AHEAD = 0.5  # Pages rendered ahead, for each slot of a replica.
PAGES_IN_FLIGHT = 32  # Where there is no card of a known size to follow.
MOST_PAGES_IN_FLIGHT = 256
SHORT_PAGES = 1.5  # So many fit the cache in place of each usual one. The engine's own figures hold back the rest.
GPU_OCR_PAGES_IN_FLIGHT = 8  # Their lines share batches.
MOST_OCR_REPLICAS_PER_GPU = 6  # Each is one process, which all that is not the network keeps to one core.
CPUS_PER_GPU_OCR_REPLICA = 3  # Its own, one to render for it, and one for all else.
# A replica on a card is taken to do the work of this many on cores, since the networks are most of a scan's cost.
GPU_OCR_WORTH = 16
GPUS_PER_INDEXER = 8  # Chunking and sealing take its one core for as many pages as these read.
ANSWERS_IN_FLIGHT = 16
BATCH_ANSWERS_IN_FLIGHT = 64
ANSWERS = "the answer model"


class ModelSize(NamedTuple):
    weights_gb: float
    page_cache_mb: float


@dataclass(frozen=True)
class PoolPlan:
    max_replicas: int
    pages_in_flight: int  # For each replica, as are the rest.
    gpus: float = 0.0
    memory_share: float | None = None  # Of each of its cards.
    cpus: int = 0
    card_gb: float | None = None
    node: str | None = None  # The one that it must run on.
    most_per_node: int | None = None

    @property
    def pages_held(self) -> int:
        """With those that wait at the replica. Serve's router is too slow to refill a slot that has just been freed."""
        return math.ceil(self.pages_in_flight * (1 + LOOK_AHEAD))


@dataclass(frozen=True)
class Plan:
    lanes: tuple[Lane, ...]
    served: dict[Pool, PoolPlan]  # All but `text`, which reads during the survey.
    answers: PoolPlan | None  # Pecia's own answer model.
    cpus: int
    indexers: int
    indexer_gpus: float
    embeds_while_reading: bool
    search_gpus: float
    notices: tuple[str, ...]  # What was left out without anyone asking for that, and why.
    optional: tuple[Lane, ...] = ()  # Lanes that nobody asked for, which give way if they cannot start.

    def only(self, lanes: Collection[Lane] | None, candidate_lane: Lane) -> "Plan":
        """For a job of the service. Each lane keeps its size, so that the job shares its replicas."""
        if not lanes:
            return self
        if missing := [lane for lane in lanes if lane not in self.lanes]:
            raise UsageError(f"the service has no {missing[0]} lane; it has {', '.join(self.lanes)}")
        served = {p: plan for p, plan in self.served.items() if (candidate_lane if p == "candidate" else p) in lanes}
        kept = tuple(lane for lane in self.lanes if lane in lanes)
        return replace(self, lanes=kept, served=served, notices=(), optional=())


def make_plan(settings: Settings, hardware: Hardware, sizes: Mapping[Pool, ModelSize]) -> Plan:
    """`sizes` are of the vision models. What was not asked for by name gives way if there is no room."""
    lanes, notices = _choose_lanes(settings, hardware)
    pools: list[Pool] = [lane for lane in lanes if lane in VISION_LANES]
    if settings.lanes.candidate.share:
        if settings.lanes.candidate.lane not in lanes:
            raise UsageError(f"lanes.candidate tries a model for {settings.lanes.candidate.lane}, which is not in use")
        pools.append("candidate")
    models = {pool: settings.lanes.vision(pool) for pool in pools}
    demands = {
        _name(pool): Demand(sizes[pool].weights_gb, model.tensor_parallel_size)
        for pool, model in models.items()
        if not model.endpoint
    }
    if _writes_answers(settings, hardware):
        demands[ANSWERS] = Demand(settings.answers.weights_gb, settings.answers.engine.get("tensor_parallel_size", 1))
    asked_for = {ANSWERS: bool(settings.answers.written), _name("dense"): bool(settings.lanes.use)}
    unasked = [name for name, asked in asked_for.items() if not asked]
    ocr_replicas = _worthwhile_gpu_ocr(settings, hardware) if "ocr" in lanes and demands else range(0)
    allotment = _fit(demands, [name for name in unasked if name in demands], hardware, ocr_replicas, notices)

    served = {
        pool: _vision_plan(model, sizes[pool], allotment.grants.get(_name(pool)), hardware)
        for pool, model in models.items()
        if model.endpoint or _name(pool) in allotment.grants
    }
    if "ocr" in lanes:
        served["ocr"] = _ocr_plan(settings, hardware, allotment)
        if hardware.gpus and not served["ocr"].gpus:
            notices.append(f"OCR runs on the CPU, because {_why_no_gpu_ocr(settings, demands, ocr_replicas)}.")
    answers = allotment.grants.get(ANSWERS)
    indexer_gpus = HELPER_SHARE if allotment.helpers_fit and settings.search.indexers in (None, 1) else 0.0
    # The question API stays up, and on an elastic cluster it would keep a GPU node up with it.
    search_gpu = allotment.helpers_fit and settings.serve.replicas == 1 and not settings.autoscaling.elastic
    unnamed = [lane for lane in VISION_LANES if lane in served and not settings.lanes.vision(lane).endpoint]
    return Plan(
        lanes=tuple(lane for lane in lanes if lane == "text" or lane in served),
        served=served,
        answers=_on_card(1, ANSWERS_IN_FLIGHT, answers, hardware) if answers else None,
        cpus=max(1, hardware.cpus),
        indexers=settings.search.indexers or (_gpu_indexers(hardware) if indexer_gpus else max(2, hardware.cpus // 4)),
        indexer_gpus=indexer_gpus,
        embeds_while_reading=settings.search.embed_while_reading,
        search_gpus=HELPER_SHARE if search_gpu else 0.0,
        notices=tuple(notices),
        optional=() if settings.lanes.use else tuple(unnamed),
    )


def batch_answers_plan(settings: Settings, hardware: Hardware) -> PoolPlan | None:
    """The answer model on every card, for an extraction that has the hardware to itself."""
    if not _writes_answers(settings, hardware):
        return None
    demand = Demand(settings.answers.weights_gb, settings.answers.engine.get("tensor_parallel_size", 1))
    optional = [] if settings.answers.written else [ANSWERS]
    if not (grant := _fit({ANSWERS: demand}, optional, hardware, range(0), []).grants.get(ANSWERS)):
        return None
    in_flight = BATCH_ANSWERS_IN_FLIGHT if grant.gpus else ANSWERS_IN_FLIGHT
    return _on_card(max(1, grant.max_replicas), in_flight, grant, hardware)


def claimable_cpus(nodes: Iterable[int]) -> int:
    """Of nodes with so many cores each, those that OCR replicas may hold. The rest are for parsing and rendering."""
    return sum(cpus * 3 // 4 for cpus in nodes)


def _name(pool: Pool) -> str:
    return "the candidate model" if pool == "candidate" else f"the {pool} lane"


def _choose_lanes(settings: Settings, hardware: Hardware) -> tuple[tuple[Lane, ...], list[str]]:
    def runnable(lane: Lane) -> bool:
        model = settings.lanes.vision(lane)
        return bool(model.endpoint or model.engine_factory or not _vllm_fault(hardware))

    notices = [f"GPUs are left out, because {hardware.gpu_fault}."] if hardware.gpu_fault else []
    if asked := settings.lanes.use:
        if missing := [lane for lane in VISION_LANES if lane in asked and not runnable(lane)]:
            raise UsageError(f"the {missing[0]} lane needs vLLM, and {_vllm_fault(hardware)}")
        return tuple(lane for lane in LANES if lane in asked), notices
    vision = [
        lane for lane in VISION_LANES if settings.lanes.vision(lane).endpoint or (hardware.gpus and runnable(lane))
    ]
    if vision:
        return ("text", "ocr", *vision), notices
    if hardware.gpus:
        notices.append(f"Pages are read by the text and ocr lanes, because {_vllm_fault(hardware)}.")
    else:
        notices.append(f"No {'usable ' if notices else ''}GPU found, so pages are read by the text and ocr lanes.")
    return ("text", "ocr"), notices


def _vllm_fault(hardware: Hardware) -> str | None:
    if not hardware.has_vllm:
        return "vLLM is not installed; `make install-gpu` adds it"
    # With no card left, a build for the CPU would not have been given a fault.
    return hardware.vllm_fault or (None if hardware.gpus else hardware.gpu_fault)


def _writes_answers(settings: Settings, hardware: Hardware) -> bool:
    answers, fault = settings.answers, _vllm_fault(hardware)
    if answers.endpoint or answers.written is False:
        return False
    if answers.written and fault:
        raise UsageError(f"answers.written needs answers.endpoint or vLLM, and {fault}")
    return bool(answers.written or (hardware.gpus and not fault and not settings.autoscaling.elastic))


def _fit(
    demands: Mapping[str, Demand], optional: list[str], hardware: Hardware, ocr_replicas: range, notices: list[str]
) -> Allotment:
    if not hardware.gpus:  # vLLM's CPU build, if anything.
        return Allotment(dict.fromkeys(demands, CardAllocation(0.0, None, 0)), helpers_fit=False)
    try:
        return allot(demands, hardware, ocr_replicas)
    except NoRoomError as error:
        if not optional:
            raise UsageError(str(error)) from None
        instead = "Answers are quoted" if optional[0] == ANSWERS else "Dense pages go to the standard lane"
        notices.append(f"{instead}, because {error}.")
        others = {name: one for name, one in demands.items() if name != optional[0]}
        return _fit(others, optional[1:], hardware, ocr_replicas, notices)


def _vision_plan(model: VisionSettings, size: ModelSize, grant: CardAllocation | None, hardware: Hardware) -> PoolPlan:
    if grant is None or not grant.gpus:
        return PoolPlan(model.max_replicas or 1, model.pages_in_flight or PAGES_IN_FLIGHT)
    replicas = min(model.max_replicas or grant.max_replicas, grant.max_replicas)
    return _on_card(replicas, model.pages_in_flight or _pages_in_cache(model, size, grant, hardware), grant, hardware)


def _on_card(replicas: int, in_flight: int, grant: CardAllocation, hardware: Hardware) -> PoolPlan:
    return PoolPlan(replicas, in_flight, grant.gpus, grant.memory_share, card_gb=hardware.card_gb, node=grant.node)


def _pages_in_cache(model: VisionSettings, size: ModelSize, grant: CardAllocation, hardware: Hardware) -> int:
    share, parallel = model.engine.get("gpu_memory_utilization") or grant.memory_share, model.tensor_parallel_size
    if not (hardware.card_gb and isinstance(share, float | int)):
        return PAGES_IN_FLIGHT
    cache_mb = 1024 * parallel * cards.cache_gb(share * hardware.card_gb, size.weights_gb / parallel)
    return max(1, min(MOST_PAGES_IN_FLIGHT, math.floor(SHORT_PAGES * cache_mb / size.page_cache_mb)))


def _gpu_indexers(hardware: Hardware) -> int:
    """One a node at most, since Ray would put a node's all on one card, and leave no room there for a model."""
    return max(1, min(hardware.gpus // GPUS_PER_INDEXER, sum(node.gpus > 0 for node in hardware.nodes)))


def _worthwhile_gpu_ocr(settings: Settings, hardware: Hardware) -> range:
    """Replicas on each node's cards: enough to outrun all the cores, and no more than the node's cores can feed."""
    nodes = [node.cpus for node in hardware.nodes if node.gpus]
    if not nodes or _warm_ocr_would_hold_a_node(settings):
        return range(0)
    asked = settings.lanes.ocr.max_replicas
    least = math.ceil(min(asked or hardware.cpus, hardware.cpus) / GPU_OCR_WORTH / len(nodes))
    most = min(MOST_OCR_REPLICAS_PER_GPU, min(nodes) // CPUS_PER_GPU_OCR_REPLICA, asked or hardware.cpus)
    return range(max(1, min(least, most)), most + 1)


def _warm_ocr_would_hold_a_node(settings: Settings) -> bool:
    return bool(settings.autoscaling.elastic and settings.serve.corpora and "ocr" in settings.serve.warm_lanes)


def _why_no_gpu_ocr(settings: Settings, demands: Mapping[str, Demand], worthwhile: range) -> str:
    if _warm_ocr_would_hold_a_node(settings):
        return "its warm replica would keep a GPU node up (serve.warm_lanes)"
    if any(demand.cards > 1 for demand in demands.values()):
        return "a tensor-parallel replica needs whole cards"
    return "the models leave it too little of a card" if worthwhile else "a node has too few cores to feed a card"


def _ocr_plan(settings: Settings, hardware: Hardware, allotment: Allotment) -> PoolPlan:
    asked, nodes = settings.lanes.ocr.max_replicas, [node for node in hardware.nodes if node.gpus]
    if nodes and not allotment.grants:  # It has the cards to itself, and fills one after another.
        by_cores = min(node.cpus // node.gpus for node in nodes) // CPUS_PER_GPU_OCR_REPLICA
        room_gb = cards.USABLE * (hardware.card_gb or math.inf) - cards.HELPERS_GB
        each = max(1, int(min(MOST_OCR_REPLICAS_PER_GPU, by_cores, room_gb / cards.OCR_GB)))
        most, gpus = each * hardware.gpus, round(cards.MODEL_SHARE / each, 2)
        return PoolPlan(min(asked or most, most), GPU_OCR_PAGES_IN_FLIGHT, gpus)
    if each := allotment.ocr_replicas:
        most, gpus = each * len(nodes), round(cards.OCR_SHARE / each, 4)
        return PoolPlan(min(asked or most, most), GPU_OCR_PAGES_IN_FLIGHT, gpus, most_per_node=each)
    # Holding a core spreads the replicas over the nodes. On one node they hold none, and share them with rendering.
    claimable = claimable_cpus(node.cpus for node in hardware.nodes) if len(hardware.nodes) > 1 else 0
    most = claimable or asked or max(1, hardware.cpus)
    return PoolPlan(min(asked or most, most), pages_in_flight=1, cpus=int(claimable > 0))
