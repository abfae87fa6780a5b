"""What there is to run on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from cluster.errors import PeciaError, last_line
from cluster.placement.gpu_support import CardSupport, card_support, compiler_fault, torch_cuda
from cluster.placement.nvidia import Card
from cluster.settings import Settings

PROBE_TIMEOUT_S = 120


@dataclass(frozen=True)
class Node:
    cpus: int
    gpus: int = 0
    gpu_memory_gb: float | None = None  # Of its smallest card. None where the driver does not say.
    id: str | None = None  # Ray's. None for a node that is not up yet.


@dataclass(frozen=True)
class Hardware:
    nodes: tuple[Node, ...]
    has_vllm: bool
    gpu_fault: str | None = None  # Why some cards cannot be used, with the cure. `nodes` leave those out.
    vllm_fault: str | None = None  # Why vLLM, though installed, could not start on these cards, with the cure.

    @property
    def cpus(self) -> int:
        return sum(node.cpus for node in self.nodes)

    @property
    def gpus(self) -> int:
        return sum(node.gpus for node in self.nodes)

    @property
    def card_gb(self) -> float | None:
        """A replica may land on any card, so it must fit the smallest."""
        return min((node.gpu_memory_gb for node in self.nodes if node.gpus and node.gpu_memory_gb), default=None)


@dataclass(frozen=True)
class _Probe:
    """What one machine says of itself."""

    cards: CardSupport
    vllm_fault: str | None


def local_hardware(settings: Settings) -> Hardware:
    """What an embedded cluster will have, found without starting it."""
    probe = _probe(has_vllm())
    cards = probe.cards.usable
    node = Node(settings.cluster.cpus or usable_cpus(), len(cards), _smallest_gb(cards))
    return Hardware((node,), has_vllm(), probe.cards.fault, probe.vllm_fault)


def cluster_hardware(settings: Settings) -> Hardware:
    """An elastic cluster is taken at its largest. Its GPU nodes that are up stand for those to come."""
    import ray

    alive = [node for node in ray.nodes() if node["Alive"]]
    if settings.cluster.address is None and len(alive) == 1:
        # An embedded cluster was not given the unusable cards, so only this process still sees them.
        probes = {alive[0]["NodeID"]: _probe(has_vllm())}
    else:
        probes = _probe_nodes([node for node in alive if node["Resources"].get("GPU")])
    nodes, gpu_nodes = [], []
    for node in alive:
        described = _describe(node, probes.get(node["NodeID"]))
        if settings.autoscaling.elastic and node["Resources"].get("GPU"):
            gpu_nodes.append(described)
        else:
            nodes.append(described)
    if settings.autoscaling.elastic:
        kind = settings.autoscaling.gpu_nodes
        usable = not gpu_nodes or any(node.gpus for node in gpu_nodes)
        nodes += [Node(kind.cpus, kind.gpus, kind.gpu_memory_gb) if usable else Node(kind.cpus)] * kind.max_nodes
    gpu_fault = next((probe.cards.fault for probe in probes.values() if probe.cards.fault), None)
    vllm_fault = next((probe.vllm_fault for probe in probes.values() if probe.vllm_fault), None)
    return Hardware(tuple(nodes), has_vllm(), gpu_fault, vllm_fault)


def has_vllm() -> bool:
    return find_spec("vllm") is not None


def holds_gpu() -> bool:
    """Whether Ray gave this actor a GPU that really exists, and that torch can use."""
    import ray

    return bool(ray.get_gpu_ids() and local_cards())


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def local_cards() -> list[Card]:
    """Those that this process may use, and can."""
    return list(card_support(torch_cuda()).usable)


def _probe(wants_vllm: bool) -> _Probe:
    cards = card_support(torch_cuda())
    if not (wants_vllm and cards.usable):
        return _Probe(cards, None)
    if not has_vllm():
        return _Probe(cards, "vLLM is not installed; give every node the same Pecia, with its `gpu` extra")
    return _Probe(cards, compiler_fault())


def _probe_nodes(nodes: Sequence[dict[str, Any]]) -> dict[str, _Probe]:
    """By node id. A task that claims no GPU sees the cards that its node was started with."""
    import ray
    from ray.exceptions import RayError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    task: Any = ray.remote(_probe)
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in nodes]
    calls = [task.options(num_cpus=0, scheduling_strategy=place).remote(has_vllm()) for place in places]
    probes = {}
    for node, call in zip(nodes, calls, strict=True):
        host = node["NodeManagerHostname"]
        try:
            probes[node["NodeID"]] = _naming(host, ray.get(call, timeout=PROBE_TIMEOUT_S))
        except RayError as error:
            if not any(now["NodeID"] == node["NodeID"] and now["Alive"] for now in ray.nodes()):
                continue  # The autoscaler has just removed it.
            cause = last_line(error)
            raise PeciaError(
                f"the node {host} does not say which GPUs it has ({cause}); check that it has the same Pecia"
            ) from error
    return probes


def _naming(host: str, probe: _Probe) -> _Probe:
    """Ray goes on offering the unusable cards of a cluster that Pecia did not start, so the cure says more."""
    cards, vllm_fault = probe.cards, probe.vllm_fault
    if cards.fault:
        visible = ",".join(card.index for card in cards.usable)
        otherwise = f"or start Ray there with CUDA_VISIBLE_DEVICES='{visible}'"
        cards = replace(cards, fault=f"on the node {host}, {cards.fault}, {otherwise}")
    return _Probe(cards, vllm_fault and f"on the node {host}, {vllm_fault}")


def _describe(node: dict[str, Any], probe: _Probe | None) -> Node:
    """Where there is no fault Ray's count holds, even of GPUs that no driver lists."""
    cpus, gpus = (int(node["Resources"].get(kind, 0)) for kind in ("CPU", "GPU"))
    cards = probe.cards if probe else CardSupport()
    if cards.fault:
        gpus = min(gpus, len(cards.usable))
    return Node(cpus, gpus, _smallest_gb(cards.usable) if gpus else None, node["NodeID"])


def _smallest_gb(cards: Sequence[Card]) -> float | None:
    return min((card.memory_gb for card in cards if card.memory_gb), default=None)
