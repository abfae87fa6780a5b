"""What there is to run on."""

import os
import subprocess
from dataclasses import dataclass
from importlib.util import find_spec

from cluster.settings import Settings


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
class Card:
    name: str
    memory_gb: float | None
    driver: str


def local_hardware(settings: Settings) -> Hardware:
    """What an embedded cluster will have, found without starting it."""
    cards = local_cards()
    return Hardware((Node(settings.cluster.cpus or usable_cpus(), len(cards), _smallest_gb(cards)),), has_vllm())


def cluster_hardware(settings: Settings) -> Hardware:
    """An elastic cluster is taken at its largest."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    nodes, elastic, probe = [], settings.autoscaling.elastic, ray.remote(_node_cards)
    for node in (node for node in ray.nodes() if node["Alive"]):
        cpus, gpus = (int(node["Resources"].get(kind, 0)) for kind in ("CPU", "GPU"))
        if not gpus:
            nodes.append(Node(cpus, id=node["NodeID"]))
        elif not elastic:
            there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            cards = ray.get(probe.options(num_cpus=0, scheduling_strategy=there).remote())
            nodes.append(Node(cpus, gpus, _smallest_gb(cards), node["NodeID"]))
    if elastic:
        kind = settings.autoscaling.gpu_nodes
        nodes += [Node(kind.cpus, kind.gpus, kind.gpu_memory_gb)] * kind.max_nodes
    return Hardware(tuple(nodes), has_vllm())


def has_vllm() -> bool:
    return find_spec("vllm") is not None


def holds_gpu() -> bool:
    """Whether Ray gave this actor a GPU that really exists."""
    import ray

    return bool(ray.get_gpu_ids() and local_cards())


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def local_cards() -> list[Card]:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    rows = _query_cards()
    if visible is not None:
        names = visible.replace(",", " ").split()
        rows = [(id_, *rest) for id_, *rest in rows if id_ in names or any(map(rest[0].startswith, names))]
    return _cards(rows)


def _cards(rows: list[tuple[str, ...]]) -> list[Card]:
    return [Card(name, _gigabytes(memory), driver) for _, _, memory, driver, name in rows]


def _node_cards() -> list[Card]:
    """All of them, since Ray hides the cards from a task that claims none."""
    return _cards(_query_cards())


def _smallest_gb(cards: list[Card]) -> float | None:
    return min((card.memory_gb for card in cards if card.memory_gb), default=None)


def _gigabytes(mebibytes: str) -> float | None:
    return round(int(mebibytes) / 1024, 1) if mebibytes.isdigit() else None


def _query_cards() -> list[tuple[str, ...]]:
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.total,driver_version,name", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return []
    return [tuple(line.split(", ", 4)) for line in listing.stdout.splitlines() if line.count(", ") >= 4]
