"""What vLLM must be told when it runs inside a replica."""

import os
from typing import Any

import ray

from cluster.plan import PoolPlan


def vllm_placement(plan: PoolPlan, tensor_parallel_size: int) -> dict[str, Any]:
    """Engine arguments. Call this before vLLM is imported."""
    os.environ.setdefault("VLLM_HOST_IP", ray.util.get_node_ip_address())  # Or vLLM probes a public address.
    placement: dict[str, Any] = {"max_num_seqs": plan.pages_in_flight}
    if tensor_parallel_size > 1:
        # The replica holds all its GPUs on one node. Under Ray, vLLM would otherwise ask for them a second time.
        placement["distributed_executor_backend"] = "mp"
    if plan.memory_share:
        placement["gpu_memory_utilization"] = plan.memory_share
    return placement
