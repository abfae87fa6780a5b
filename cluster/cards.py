"""Shares GPUs between models, so that each can always be placed, wherever Ray has put the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cluster.hardware import Hardware

# Beside its weights: activations, and a KV cache for a handful of requests.
WORKING_GB = 3.5
# Embedding and search each take a CUDA context and a small model, on whichever card Ray gives them.
HELPERS_GB = 2.5
USABLE = 0.92  # Of a card's memory.
# Ray's accounting, which says nothing of memory. A model leaves enough of its card for the helpers.
MODEL_SHARE = 0.9
HELPER_SHARE = 0.04


@dataclass(frozen=True)
class Demand:
    """What one replica of a model needs."""

    weights_gb: float
    cards: int = 1  # Its tensor-parallel size.

    @property
    def gb_per_card(self) -> float:
        return self.weights_gb / self.cards + WORKING_GB


@dataclass(frozen=True)
class Grant:
    gpus: float  # For each replica, as Ray counts them.
    memory_share: float | None  # Of each of its cards. None where their size is unknown.
    max_replicas: int


@dataclass(frozen=True)
class Allotment:
    grants: dict[str, Grant]
    helpers_fit: bool  # Embedding and search can have a GPU as well.


class NoRoomError(Exception):
    pass


def allot(demands: Mapping[str, Demand], hardware: Hardware) -> Allotment:
    """Cards of their own if there are enough, or else a part of one. Raises NoRoomError with the reason."""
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
        return _own_cards(demands, limits, hardware, room_gb)
    if any(demand.cards > 1 for demand in demands.values()):
        cards = " and ".join(f"{demand.cards} for {name}" for name, demand in demands.items())
        raise NoRoomError(f"{hardware.gpus} GPUs are not enough to be sure of {cards} at once")
    return _shared_cards(demands, hardware, room_gb)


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


def _own_cards(demands: Mapping[str, Demand], limits: Mapping[str, int], hardware: Hardware, room: float) -> Allotment:
    # Ray counts only whole GPUs above one, so a helper on one card could keep a tensor-parallel replica out.
    helpers = all(demand.cards == 1 and demand.gb_per_card + HELPERS_GB <= room for demand in demands.values())
    share = _memory_share(room - HELPERS_GB * helpers, hardware)
    return Allotment(
        {
            name: Grant(MODEL_SHARE if demand.cards == 1 else demand.cards, share, limits[name])
            for name, demand in demands.items()
        },
        helpers,
    )


def _shared_cards(demands: Mapping[str, Demand], hardware: Hardware, room_gb: float) -> Allotment:
    """The first models get a card each, and the others share the last."""
    names = list(demands)
    alone, together = names[: hardware.gpus - 1], names[hardware.gpus - 1 :]
    needs = {name: demands[name].gb_per_card for name in together}
    if sum(needs.values()) > room_gb:
        raise NoRoomError(
            f"{_listed(together)} need {sum(needs.values()) / USABLE:.0f} GB to share a card, "
            f"and it has {hardware.card_gb:.0f}"
        )
    helpers = max(sum(needs.values()), *(demand.gb_per_card for demand in demands.values())) + HELPERS_GB <= room_gb
    room_gb -= HELPERS_GB * helpers
    grants = {name: Grant(MODEL_SHARE, _memory_share(room_gb, hardware), 1) for name in alone}
    for name, need_gb in needs.items():  # Ray puts a fraction on the fullest card that has room for it.
        part = need_gb / sum(needs.values())
        gpus = math.floor(100 * MODEL_SHARE / len(together)) / 100
        grants[name] = Grant(gpus, _memory_share(room_gb * part, hardware) or round(MODEL_SHARE * part, 3), 1)
    return Allotment(grants, helpers)


def _memory_share(gigabytes: float, hardware: Hardware) -> float | None:
    return math.floor(1000 * gigabytes / hardware.card_gb) / 1000 if hardware.card_gb else None


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"
