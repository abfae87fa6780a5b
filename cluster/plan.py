"""Fits the lanes to the hardware, or says why they can never fit."""

import math
from dataclasses import dataclass

from cluster.errors import UsageError
from cluster.settings import LANES, VISION_LANES, Lane, Settings, VisionSettings

# Pages at one OCR replica: one being read, and the next already there.
OCR_PAGES_IN_FLIGHT = 2
# Enough to make Ray spread actors over the nodes. On one node, any share would cost a task its whole core.
SPREAD_CPUS = 0.01


@dataclass(frozen=True)
class Node:
    cpus: int
    gpus: int = 0


@dataclass(frozen=True)
class Hardware:
    nodes: tuple[Node, ...]
    has_vllm: bool

    @property
    def cpus(self) -> int:
        return sum(node.cpus for node in self.nodes)

    @property
    def gpus(self) -> int:
        return sum(node.gpus for node in self.nodes)


@dataclass(frozen=True)
class LanePlan:
    max_replicas: int
    pages_in_flight: int  # For each replica, as are the next two.
    gpus: float = 0.0
    memory_share: float | None = None  # Of its card, where it does not have all of it.


@dataclass(frozen=True)
class Plan:
    lanes: tuple[Lane, ...]
    served: dict[Lane, LanePlan]  # All but `text`, which reads during the survey.
    cpus: int
    actor_cpus: float
    indexers: int
    notice: str | None  # Why the vision lanes are off, if nobody asked for that.


def make_plan(settings: Settings, hardware: Hardware) -> Plan:
    lanes, notice = choose_lanes(settings, hardware)
    vision = [lane for lane in lanes if lane in VISION_LANES]
    served = {lane: _vision_plan(lane, settings.lanes.vision(lane), hardware, len(vision)) for lane in vision}
    if "ocr" in lanes:
        served["ocr"] = LanePlan(settings.lanes.ocr.max_replicas or max(1, hardware.cpus), OCR_PAGES_IN_FLIGHT)
    return Plan(
        lanes=lanes,
        served=served,
        cpus=max(1, hardware.cpus),
        actor_cpus=SPREAD_CPUS if len(hardware.nodes) > 1 else 0.0,
        indexers=settings.search.indexers or max(2, hardware.cpus // 4),
        notice=notice,
    )


def choose_lanes(settings: Settings, hardware: Hardware) -> tuple[tuple[Lane, ...], str | None]:
    if settings.lanes.use:
        lanes = tuple(lane for lane in LANES if lane in settings.lanes.use)
        if not hardware.has_vllm and (vision := [lane for lane in lanes if lane in VISION_LANES]):
            raise UsageError(f"the {vision[0]} lane needs vLLM, which is not installed; `make install-gpu` adds it")
        return lanes, None
    if not hardware.gpus:
        return ("text", "ocr"), "No GPU found, so pages are read by the text and ocr lanes."
    if not hardware.has_vllm:
        return ("text", "ocr"), "vLLM is not installed, so pages are read by the text and ocr lanes."
    return LANES, None


def _vision_plan(lane: Lane, settings: VisionSettings, hardware: Hardware, lanes: int) -> LanePlan:
    size = settings.tensor_parallel_size
    if not hardware.gpus and not settings.gpus:  # vLLM's CPU build, or a cluster that has yet to grow.
        return LanePlan(settings.max_replicas or 1, settings.pages_in_flight)
    if hardware.gpus and size > max(node.gpus for node in hardware.nodes):
        raise UsageError(f"the {lane} lane has tensor_parallel_size {size}, and no node has that many GPUs")
    share = hardware.gpus / lanes
    gpus = settings.gpus if settings.gpus is not None else share if size == 1 and share < 1 else size
    if gpus > share > 0 and settings.max_replicas is None:
        raise UsageError(f"the {lane} lane needs {gpus:g} GPUs a replica, and its share of the cluster is {share:g}")
    replicas = settings.max_replicas or max(1, math.floor(share / (gpus or 1)))
    return LanePlan(replicas, settings.pages_in_flight, gpus, gpus if 0 < gpus < 1 else None)
