"""Shares GPUs between models, so that each can always be placed, wherever Ray has put the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cluster.placement.hardware import Hardware

RUNTIME_GB = 3.0  # Beside an engine's weights: its CUDA context and graphs, and the activations of one step.
LEAST_CACHE_GB = 1.5  # vLLM refuses a KV cache that cannot hold the longest request.
CACHE_SHARE = 0.85  # Of any further memory. The rest is for sampling and graphs, which grow with the batch.
WORKING_GB = RUNTIME_GB + LEAST_CACHE_GB
# Embedding and search each take a CUDA context and a small model, on whichever card Ray gives them.
HELPERS_GB = 2.5
OCR_GB = 1.5  # For each replica.
OCR_SPARE_SHARE = 0.5  # Of what the models and the helpers leave. The rest goes to the KV caches.
USABLE = 0.92  # Of a card's memory.
# Ray's accounting, which says nothing of memory. Ray puts a fraction on the fullest card that has room for it, so all
# that a node runs beside its models may land on any one card, and must fit beside a model there.
MODEL_SHARE = 0.9
HELPER_SHARE = 0.01
OCR_SHARE = 0.07  # For all of a node's replicas.


@dataclass(frozen=True)
class Demand:
    """What one replica of a model needs."""

    weights_gb: float
    cards: int = 1  # Its tensor-parallel size.

    @property
    def gb_per_card(self) -> float:
        return self.weights_gb / self.cards + WORKING_GB


@dataclass(frozen=True)
class CardAllocation:
    gpus: float  # For each replica, as Ray counts them.
    memory_share: float | None  # Of each of its cards. None where their size is unknown.
    max_replicas: int
    node: str | None = None  # Where it must run, if that matters.


@dataclass(frozen=True)
class Allotment:
    grants: dict[str, CardAllocation]
    helpers_fit: bool  # Embedding and search can have a GPU as well.
    ocr_replicas: int = 0  # On each node, beside the models.


class NoRoomError(Exception):
    pass


def cache_gb(memory_gb: float, weights_gb: float) -> float:
    """The KV cache of an engine that has so much of a card, and holds so much of its weights there."""
    return LEAST_CACHE_GB + CACHE_SHARE * max(0.0, memory_gb - weights_gb - WORKING_GB)


def allot(demands: Mapping[str, Demand], hardware: Hardware, ocr_replicas: range = range(0)) -> Allotment:
    """Cards of their own if there are enough, or else a part of one. Raises NoRoomError with the reason.

    `ocr_replicas` are the numbers of them that would be worth having on a node's cards.
    """
    card_gb, widest = hardware.card_gb, max(node.gpus for node in hardware.nodes)
    room_gb = USABLE * card_gb if card_gb else math.inf
    for name, demand in demands.items():
        if demand.cards > widest:
            raise NoRoomError(
                f"{name} has tensor_parallel_size {demand.cards}, and no node has more than {widest} GPUs"
            )
        if demand.gb_per_card > room_gb:
            raise NoRoomError(
                f"{name} needs {demand.gb_per_card / USABLE:.0f} GB on each of its cards, and they have {card_gb:.0f}; "
                "choose a smaller model, or raise tensor_parallel_size"
            )
    limits = {name: _most_replicas(name, demands, hardware) for name in demands}
    if all(limits.values()):
        return _own_cards(demands, limits, hardware, room_gb, ocr_replicas)
    if any(demand.cards > 1 for demand in demands.values()):
        cards = " and ".join(f"{demand.cards} for {name}" for name, demand in demands.items())
        raise NoRoomError(f"{hardware.gpus} GPUs are not enough to be sure of {cards} at once")
    return _shared_cards(demands, hardware, room_gb, ocr_replicas)


def _most_replicas(name: str, demands: Mapping[str, Demand], hardware: Hardware) -> int:
    """As many as leave room for one replica of each other model, even if they fall as badly as they can."""
    size, others = demands[name].cards, [demand.cards for other, demand in demands.items() if other != name]
    most = sum(node.gpus // size for node in hardware.nodes)
    if not others:
        return most
    # With cards of one size there is no bad way to fall. Otherwise the widest model is the first to lose its place.
    widest = max(others)
    if len({size, *others}) == 1:
        return max(0, most - len(others))
    to_block = sum(math.ceil((node.gpus - widest + 1) / size) for node in hardware.nodes if node.gpus >= widest)
    rest = math.ceil((sum(others) - widest) / size)
    can_block = all(node.gpus % size < widest for node in hardware.nodes)
    return max(0, (min(most, to_block - 1) if can_block else most) - rest)


def _own_cards(
    demands: Mapping[str, Demand], limits: Mapping[str, int], hardware: Hardware, room_gb: float, ocr_replicas: range
) -> Allotment:
    spare_gb = room_gb - max((demand.gb_per_card for demand in demands.values()), default=0)
    # Ray counts only whole GPUs above one, so a helper on one card could keep a tensor-parallel replica out.
    parallel = any(demand.cards > 1 for demand in demands.values())
    helpers, ocr = (False, 0) if parallel else _beside_models(spare_gb, ocr_replicas)
    share = _memory_share(room_gb - HELPERS_GB * helpers - OCR_GB * ocr, hardware)
    grants = {
        name: CardAllocation(MODEL_SHARE if demand.cards == 1 else demand.cards, share, limits[name])
        for name, demand in demands.items()
    }
    return Allotment(grants, helpers, ocr)


def _shared_cards(demands: Mapping[str, Demand], hardware: Hardware, room_gb: float, ocr_replicas: range) -> Allotment:
    """The first models get a card each, and the others share the last.

    Each is tied to its card's node. Serve would spread those that share, and leave no whole card for the others.
    """
    names = list(demands)
    alone, together = names[: hardware.gpus - 1], names[hardware.gpus - 1 :]
    needs = {name: demands[name].gb_per_card for name in together}
    shared_gb = sum(needs.values())
    if shared_gb > room_gb:
        raise NoRoomError(
            f"{_listed(together)} need {shared_gb / USABLE:.0f} GB to share a card, and it has {hardware.card_gb:.0f}"
        )
    fullest_gb = max(shared_gb, *(demand.gb_per_card for demand in demands.values()))
    helpers, ocr = _beside_models(room_gb - fullest_gb, ocr_replicas)
    room_gb -= HELPERS_GB * helpers + OCR_GB * ocr

    cards = [node.id for node in hardware.nodes for _ in range(node.gpus)]
    nodes = cards if len(set(cards)) > 1 else [None] * len(cards)
    whole = _memory_share(room_gb, hardware)
    grants = {name: CardAllocation(MODEL_SHARE, whole, 1, node) for name, node in zip(alone, nodes, strict=False)}
    gpus = math.floor(100 * MODEL_SHARE / len(together)) / 100
    for name, need_gb in needs.items():
        part = need_gb / shared_gb
        grants[name] = CardAllocation(
            gpus, _memory_share(room_gb * part, hardware) or round(MODEL_SHARE * part, 3), 1, nodes[-1]
        )
    return Allotment(grants, helpers, ocr)


def _beside_models(spare_gb: float, ocr_replicas: range) -> tuple[bool, int]:
    """Whether the helpers fit into what the fullest card has left, and how many OCR replicas do after them."""
    ocr_gb = OCR_SPARE_SHARE * (spare_gb - HELPERS_GB)
    return spare_gb >= HELPERS_GB, max((count for count in ocr_replicas if count * OCR_GB <= ocr_gb), default=0)


def _memory_share(gigabytes: float, hardware: Hardware) -> float | None:
    return math.floor(1000 * gigabytes / hardware.card_gb) / 1000 if hardware.card_gb else None


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"
