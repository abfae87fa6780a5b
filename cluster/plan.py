"""Fits the lanes, the embedder and the answer model to the hardware, or says why they can never fit."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from cluster.cards import HELPER_SHARE, Allotment, Demand, Grant, NoRoomError, allot
from cluster.errors import UsageError
from cluster.hardware import Hardware
from cluster.settings import LANES, VISION_LANES, Lane, Pool, Settings, VisionSettings

LOOK_AHEAD = 0.5  # Pages rendered ahead, for each slot of a replica.
OCR_PAGES_IN_FLIGHT = 1
OCR_REPLICAS_PER_GPU = 4  # Each also needs a core, for all that is not the network.
GPUS_PER_INDEXER = 8  # Chunking and sealing take its one core for as many pages as these read.
ANSWERS_IN_FLIGHT = 16
ANSWERS = "the answer model"


@dataclass(frozen=True)
class PoolPlan:
    max_replicas: int
    pages_in_flight: int  # For each replica, as are the rest.
    gpus: float = 0.0
    memory_share: float | None = None  # Of each of its cards.
    cpus: int = 0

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
    indexer_cpus: int
    indexer_gpus: float
    embeds_while_reading: bool
    search_gpus: float
    notices: tuple[str, ...]  # What was left out without anyone asking for that, and why.

    def only(self, lanes: Collection[Lane] | None, candidate_lane: Lane) -> "Plan":
        """For a job of the service. Each lane keeps its size, so that the job shares its replicas."""
        if not lanes:
            return self
        if missing := [lane for lane in lanes if lane not in self.lanes]:
            raise UsageError(f"the service has no {missing[0]} lane; it has {', '.join(self.lanes)}")
        served = {p: plan for p, plan in self.served.items() if (candidate_lane if p == "candidate" else p) in lanes}
        return replace(self, lanes=tuple(lane for lane in self.lanes if lane in lanes), served=served, notices=())


def make_plan(settings: Settings, hardware: Hardware, weights_gb: Mapping[Pool, float]) -> Plan:
    """`weights_gb` is of the vision models. What was not asked for by name gives way if there is no room."""
    lanes, notices = _choose_lanes(settings, hardware)
    pools: list[Pool] = [lane for lane in lanes if lane in VISION_LANES]
    if settings.lanes.candidate.share:
        if settings.lanes.candidate.lane not in lanes:
            raise UsageError(f"lanes.candidate tries a model for {settings.lanes.candidate.lane}, which is not in use")
        pools.append("candidate")
    models = {pool: settings.lanes.vision(pool) for pool in pools}
    demands = {
        _name(pool): Demand(weights_gb[pool], model.tensor_parallel_size)
        for pool, model in models.items()
        if not model.endpoint
    }
    if _writes_answers(settings, hardware):
        demands[ANSWERS] = Demand(settings.answers.weights_gb, settings.answers.engine.get("tensor_parallel_size", 1))
    unasked = [ANSWERS] * (not settings.answers.written) + [_name("dense")] * (not settings.lanes.use)
    allotment = _fit(demands, [name for name in unasked if name in demands], hardware, notices)

    served = {
        pool: _vision_plan(model, allotment.grants.get(_name(pool)))
        for pool, model in models.items()
        if model.endpoint or _name(pool) in allotment.grants
    }
    answers = allotment.grants.get(ANSWERS)
    indexer_gpus = HELPER_SHARE if allotment.helpers_fit and settings.search.indexers in (None, 1) else 0.0
    indexers = settings.search.indexers or (_gpu_indexers(hardware) if indexer_gpus else max(2, hardware.cpus // 4))
    spare_cpus = _claimable_cpus(hardware) - indexers
    if "ocr" in lanes:
        served["ocr"] = _ocr_plan(settings, hardware, spare_cpus, cards_taken=bool(allotment.grants))
    # The question API stays up, and on an elastic cluster it would keep a GPU node up with it.
    search_gpu = allotment.helpers_fit and settings.serve.replicas == 1 and not settings.autoscaling.elastic
    return Plan(
        lanes=tuple(lane for lane in lanes if lane == "text" or lane in served),
        served=served,
        answers=PoolPlan(1, ANSWERS_IN_FLIGHT, answers.gpus, answers.memory_share) if answers else None,
        cpus=max(1, hardware.cpus),
        indexers=indexers,
        indexer_cpus=int(spare_cpus > 0),
        indexer_gpus=indexer_gpus,
        embeds_while_reading=settings.search.embed_while_reading,
        search_gpus=HELPER_SHARE if search_gpu else 0.0,
        notices=tuple(notices),
    )


def _name(pool: Pool) -> str:
    return "the candidate model" if pool == "candidate" else f"the {pool} lane"


def _choose_lanes(settings: Settings, hardware: Hardware) -> tuple[tuple[Lane, ...], list[str]]:
    def runnable(lane: Lane) -> bool:
        model = settings.lanes.vision(lane)
        return bool(model.endpoint or model.engine_factory or hardware.has_vllm)

    if asked := settings.lanes.use:
        if missing := [lane for lane in VISION_LANES if lane in asked and not runnable(lane)]:
            raise UsageError(f"the {missing[0]} lane needs vLLM, which is not installed; `make install-gpu` adds it")
        return tuple(lane for lane in LANES if lane in asked), []
    vision = [
        lane for lane in VISION_LANES if settings.lanes.vision(lane).endpoint or (hardware.gpus and runnable(lane))
    ]
    if vision:
        return ("text", "ocr", *vision), []
    cause = "vLLM is not installed" if hardware.gpus else "No GPU found"
    return ("text", "ocr"), [f"{cause}, so pages are read by the text and ocr lanes."]


def _writes_answers(settings: Settings, hardware: Hardware) -> bool:
    answers = settings.answers
    if answers.endpoint or answers.written is False:
        return False
    if answers.written and not hardware.has_vllm:
        raise UsageError("answers.written needs answers.endpoint, or vLLM, which is not installed")
    return bool(answers.written or (hardware.gpus and hardware.has_vllm and not settings.autoscaling.elastic))


def _fit(demands: Mapping[str, Demand], optional: list[str], hardware: Hardware, notices: list[str]) -> Allotment:
    if not hardware.gpus:  # vLLM's CPU build, if anything.
        return Allotment(dict.fromkeys(demands, Grant(0.0, None, 0)), helpers_fit=False)
    try:
        return allot(demands, hardware)
    except NoRoomError as error:
        if not optional:
            raise UsageError(str(error)) from None
        instead = "Answers are quoted" if optional[0] == ANSWERS else "Dense pages go to the standard lane"
        notices.append(f"{instead}, because {error}.")
        return _fit(
            {name: one for name, one in demands.items() if name != optional[0]}, optional[1:], hardware, notices
        )


def _vision_plan(model: VisionSettings, grant: Grant | None) -> PoolPlan:
    if grant is None or not grant.gpus:
        return PoolPlan(model.max_replicas or 1, model.pages_in_flight)
    replicas = min(model.max_replicas or grant.max_replicas, grant.max_replicas)
    return PoolPlan(replicas, model.pages_in_flight, grant.gpus, grant.memory_share)


def _gpu_indexers(hardware: Hardware) -> int:
    """One a node at most, since Ray would put a node's all on one card, and leave no room there for a model."""
    return max(1, min(hardware.gpus // GPUS_PER_INDEXER, sum(node.gpus > 0 for node in hardware.nodes)))


def _claimable_cpus(hardware: Hardware) -> int:
    """Cores that actors may hold, which spreads them over the nodes. The rest are for parsing and rendering.

    On one node actors claim none, and share the cores with those tasks.
    """
    return sum(node.cpus * 3 // 4 for node in hardware.nodes) if len(hardware.nodes) > 1 else 0


def _ocr_plan(settings: Settings, hardware: Hardware, spare_cpus: int, cards_taken: bool) -> PoolPlan:
    """Beside a vision model OCR keeps to the cores, which are idle then and outrun what is left of a card."""
    asked, claims = settings.lanes.ocr.max_replicas, spare_cpus > 0
    most = spare_cpus if claims else asked or max(1, hardware.cpus)
    gpus = 0.0 if cards_taken or not hardware.gpus else (1 - 2 * HELPER_SHARE) / OCR_REPLICAS_PER_GPU
    if gpus:
        most = min(most, OCR_REPLICAS_PER_GPU * hardware.gpus)
    return PoolPlan(min(asked or most, most), OCR_PAGES_IN_FLIGHT, gpus, cpus=int(claims))
