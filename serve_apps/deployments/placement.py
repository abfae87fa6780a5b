"""Where a replica runs, and what vLLM must be told of the room that it has there."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ray

from cluster.placement.cards import cache_gb
from cluster.placement.plan import PoolPlan

TRIES_PER_REPLICA = 3  # At starting. Serve counts the failures of all of a deployment's replicas together.
_GB = 2**30


def replica_options(plan: PoolPlan) -> dict[str, Any]:
    """For `serve.deployment`."""
    actor: dict[str, Any] = {"num_cpus": plan.cpus, "num_gpus": plan.gpus}
    if plan.node:  # Or anywhere, once that node is gone.
        actor |= {"label_selector": {"ray.io/node-id": plan.node}, "fallback_strategy": [{"label_selector": {}}]}
    per_node = {"max_replicas_per_node": plan.most_per_node} if plan.most_per_node else {}
    return {
        "ray_actor_options": actor,
        "max_constructor_retry_count": TRIES_PER_REPLICA * plan.max_replicas,
        **per_node,
    }


def vllm_placement(plan: PoolPlan, own: Mapping[str, Any], model: Path) -> dict[str, Any]:
    """`engine_arguments` for a replica. Call this before vLLM is imported."""
    os.environ.setdefault("VLLM_HOST_IP", ray.util.get_node_ip_address())  # Or vLLM probes a public address.
    return engine_arguments(plan, own, model)


def engine_arguments(plan: PoolPlan, own: Mapping[str, Any], model: Path) -> dict[str, Any]:
    """Those that follow from the plan. `own` are the user's, which outrank them."""
    arguments: dict[str, Any] = {"max_num_seqs": plan.pages_in_flight}
    parallel = own.get("tensor_parallel_size", 1)
    if parallel > 1:
        # The replica holds all its GPUs on one node. Under Ray, vLLM would otherwise ask for them a second time.
        arguments["distributed_executor_backend"] = "mp"
    if plan.memory_share:
        arguments["gpu_memory_utilization"] = plan.memory_share
    if plan.memory_share and plan.card_gb:
        # vLLM would size the cache by how much the card fills while it starts, and so charge this engine with
        # whatever starts beside it (vLLM issue 55827).
        memory_gb = (own.get("gpu_memory_utilization") or plan.memory_share) * plan.card_gb
        arguments["kv_cache_memory_bytes"] = int(_GB * cache_gb(memory_gb, _weights_gb(model) / parallel))
    return arguments


def _weights_gb(model: Path) -> float:
    """From the files, since the user's model may be larger than the adapter's own."""
    files = list(model.glob("*.safetensors")) or list(model.glob("*.bin"))
    return sum(file.stat().st_size for file in files) / _GB
