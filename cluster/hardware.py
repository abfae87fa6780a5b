"""What there is to run on."""

import os
import subprocess
from importlib.util import find_spec

from cluster.plan import Hardware, Node
from cluster.settings import ClusterSettings


def local_hardware(settings: ClusterSettings) -> Hardware:
    """What an embedded cluster will have, found without starting it."""
    return Hardware((Node(settings.cpus or os.cpu_count() or 1, _local_gpus()),), _has_vllm())


def cluster_hardware() -> Hardware:
    import ray

    resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return Hardware(tuple(Node(int(node.get("CPU", 0)), int(node.get("GPU", 0))) for node in resources), _has_vllm())


def _has_vllm() -> bool:
    return find_spec("vllm") is not None


def _local_gpus() -> int:
    try:
        listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return 0
    count = sum(line.startswith("GPU") for line in listing.stdout.splitlines())
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return count if visible is None else min(count, sum(card not in ("", "-1") for card in visible.split(",")))
