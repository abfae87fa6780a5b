"""The first step: whether the GPU install could work here, found before gigabytes are downloaded."""

import os
import platform
import subprocess

from cluster.placement.gpu_support import GPU_EXTRA_CUDA, card_support, compiler_fault
from cluster.placement.nvidia import Card
from jobs.gpu_check.report import Outcome


def look_at_machine() -> tuple[Outcome, bool]:
    """With whether it has a usable GPU."""
    cards = card_support(GPU_EXTRA_CUDA)
    memory_gb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    lines = [
        f"Pecia: {_commit()}",
        f"Python: {platform.python_version()}",
        f"System: {platform.platform()}",
        f"Cores: {os.cpu_count()}, with {memory_gb:.0f} GB of memory",
        *(f"GPU {card.index}: {_describe(card)}" for card in cards.usable),
        *(f"GPU {card.index}, left out: {_describe(card)}" for card in cards.unusable),
    ]
    fault: str | None
    if cards.usable:
        fault = compiler_fault()
    else:
        cause = cards.fault or "nvidia-smi is not on PATH, or CUDA_VISIBLE_DEVICES names no card"
        fault = f"there is no usable GPU, because {cause}"
    return Outcome("Machine", fault, output="\n".join(lines)), bool(cards.usable)


def _describe(card: Card) -> str:
    capability = ".".join(map(str, card.capability)) if card.capability else "unknown"
    return f"{card.name}, {card.memory_gb or 'unknown'} GB, compute capability {capability}, driver {card.driver}"


def _commit() -> str:
    try:
        done = subprocess.run(["git", "describe", "--always", "--dirty"], capture_output=True, text=True)
    except OSError:
        return "unknown"
    return done.stdout.strip() or "unknown"
