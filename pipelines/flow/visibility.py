"""Refuses a job whose files some node cannot see, before any page has failed there."""

import os
import secrets
from collections.abc import Sequence
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.errors import UsageError
from pipelines.sources.files import Found, as_text
from pipelines.store.storage import Storage

MOST_ROOTS = 100
PATIENCE_S = 60


def check_visible(storage: Storage, found: Sequence[Found]) -> None:
    here = ray.get_runtime_context().get_node_id()
    others = [node for node in ray.nodes() if node["Alive"] and node["NodeID"] != here]
    if not others:
        return
    one_a_root = list({one.source.root: one for one in found}.values())[:MOST_ROOTS]
    paths = {str(path): one.source.root for one in one_a_root if (path := one.files[0].local_path)}
    # A new name, since a node may have a folder of its own at the corpus's path.
    probe = f"cache/probe-{secrets.token_hex(8)}"
    if storage.is_local:
        storage.write(probe, b"")
        paths[f"{storage.location}/{probe}"] = storage.location
    try:
        task: Any = ray.remote(_unseen)
        places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in others]
        calls = [task.options(num_cpus=0, scheduling_strategy=place).remote(list(paths)) for place in places]
        for node, unseen in zip(others, ray.get(calls, timeout=PATIENCE_S), strict=True):
            if unseen:
                raise UsageError(
                    f"the node {node['NodeManagerHostname']} cannot see {as_text(paths[unseen[0]])}; on several nodes, "
                    "sources and corpus must be on S3, or on a disk that each has mounted at the same path"
                )
    finally:
        storage.delete(probe)


def _unseen(paths: list[str]) -> list[str]:
    return [path for path in paths if not os.access(path, os.R_OK)]
