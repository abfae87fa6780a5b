"""Refuses a job whose files some node cannot see, before any page has failed there."""

import os
import secrets
import time
from collections.abc import Sequence
from typing import Any

import ray
from ray.exceptions import GetTimeoutError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.errors import PeciaError, UsageError
from pipelines.sources.files import DiscoveredSource, File, as_text
from pipelines.sources.objects import locate
from pipelines.storage.s3 import is_address, is_s3
from pipelines.storage.storage import Storage

MOST_ROOTS = 100
PATIENCE_S = 60

DISK_CURE = "on several nodes, sources and corpus must be on S3, or on a disk that each has mounted at the same path"
S3_CURE = "each node needs the AWS_* variables, or its role, before Ray starts there"


def check_visible(storage: Storage, found: Sequence[DiscoveredSource]) -> None:
    files = [one.files[0] for one in {one.source.root: one for one in found}.values()][:MOST_ROOTS]
    nodes = [node for node in ray.nodes() if node["Alive"]]
    # This node's workers share its disks. But they have the variables that Ray was started with, and not the job's.
    if storage.is_local and all(file.local_path for file in files):
        here = ray.get_runtime_context().get_node_id()
        nodes = [node for node in nodes if node["NodeID"] != here]
    if not nodes:
        return
    # A new name, since a node may have a folder, or a store, of its own at the corpus's address.
    probe = f"cache/probe-{secrets.token_hex(8)}"
    storage.write(probe, b"")
    try:
        task: Any = ray.remote(_first_fault)
        places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes]
        calls = [
            task.options(num_cpus=0, scheduling_strategy=place).remote(storage.location, probe, files)
            for place in places
        ]
        deadline = time.monotonic() + PATIENCE_S
        for node, call in zip(nodes, calls, strict=True):
            _hear(node["NodeManagerHostname"], call, max(0.0, deadline - time.monotonic()))
    finally:
        storage.delete(probe)


def _hear(host: str, call: "ray.ObjectRef[tuple[str, File | None] | None]", timeout_s: float) -> None:
    try:
        answer = ray.get(call, timeout=timeout_s)
    except GetTimeoutError:
        raise PeciaError(
            f"the node {host} has not said in {PATIENCE_S} s whether it can see the sources and the corpus; "
            "check its mounts and its network"
        ) from None
    if answer is None:
        return
    fault, file = answer
    if file is None or _source_fault(file) is None:  # A file that no node can read fails alone, in the job.
        raise UsageError(f"the node {host} cannot see {fault}")


def _first_fault(corpus: str, probe: str, files: Sequence[File]) -> tuple[str, File | None] | None:
    """With the source that has it. Only the first, since a store that does not answer takes seconds for each."""
    if fault := _corpus_fault(corpus, probe):
        return fault, None
    for file in files:
        if fault := _source_fault(file):
            return fault, file
    return None


def _corpus_fault(corpus: str, probe: str) -> str | None:
    if not is_s3(corpus):
        return None if os.access(f"{corpus}/{probe}", os.R_OK) else f"{as_text(corpus)}; {DISK_CURE}"
    try:
        storage = Storage(corpus)
        storage.write(probe, storage.read(probe))  # Indexers write from any node.
    except (PeciaError, FileNotFoundError) as error:
        return f"{corpus} ({error}); {S3_CURE}"
    return None


def _source_fault(file: File) -> str | None:
    if file.local_path:
        return None if os.access(file.local_path, os.R_OK) else f"{as_text(file.root)}; {DISK_CURE}"
    if not is_address(file.address):  # It fails by itself, in the job.
        return None
    bucket, key = locate(file.address)
    try:
        bucket.get(key, (0, 1))
    except (PeciaError, FileNotFoundError) as error:
        return f"{file.root} ({error}); {S3_CURE}"
    return None
