"""Meets nodes that lack something, and prints what Pecia said as JSON: python -m tests.odd_nodes SCENE ..."""

import asyncio
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, patch

from cluster.errors import PeciaError
from cluster.placement.hardware import cluster_hardware, holds_gpu
from cluster.session import ray_session
from cluster.settings import load_settings
from pipelines.sources.discover import discover
from pipelines.sources.errors import SourcesAwayError
from pipelines.sources.local_files import identify
from pipelines.storage.storage import Storage

STORE_BYTES = 100_000_000
TRIES = 10


def embedded():
    settings = load_settings(overrides={"cluster": {"dashboard": False, "cpus": 1}})
    with ray_session(settings.cluster):
        import ray

        given = ray.remote(num_gpus=1)(lambda: (os.environ["CUDA_VISIBLE_DEVICES"], holds_gpu()))
        return {
            "hardware": asdict(cluster_hardware(settings)),
            "given": ray.get(given.remote()),
            "stage": _failed_stage(),
        }


def _failed_stage():
    from pipelines.flow import dataset
    from pipelines.flow.actors import explained

    def stage(_):
        raise PeciaError("the stage's own words")

    try:
        dataset._run("failing", [{"source": b""}], stage, 1)
    except Exception as error:
        return str(explained(error))
    return None


def joined(corpus, sources, folder, variables):
    """The head has no core, so every step runs on the node that joins, which has `variables` and no key for S3."""
    import ray
    from ray.cluster_utils import Cluster

    from pipelines.flow.mount_check import check_visible

    cluster, found, said = Cluster(), discover([sources]).found, {}
    settings = load_settings(overrides={"cluster": {"address": "auto"}})
    elastic = load_settings(overrides={"cluster": {"address": "auto"}, "autoscaling": {"elastic": True}})
    cluster.add_node(num_cpus=0, num_gpus=3, include_dashboard=False, object_store_memory=STORE_BYTES)
    ray.init(cluster.address)
    said["head alone"] = _refusal(check_visible, Storage(corpus), found)
    with patch.dict(os.environ, json.loads(variables) | {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}):
        cluster.add_node(num_cpus=1, num_gpus=2, object_store_memory=STORE_BYTES)
    said["hardware"], said["elastic"] = asdict(cluster_hardware(settings)), asdict(cluster_hardware(elastic))
    said["corpus"] = _refusal(check_visible, Storage(corpus), ())
    said["sources"] = _refusal(check_visible, Storage(Path(folder, "corpus")), found)
    said["step"] = _step(identify, found[0].files, False)
    said["away from one"] = _step(_away, folder)
    said["away from all"] = _step(_away, f"{folder}/missing")
    ray.shutdown()
    cluster.shutdown()
    return said


def _away(root):
    raise SourcesAwayError(f"{root} is missing or empty", root)


def _step(*call):
    from pipelines.flow import isolation

    tracker = SimpleNamespace(sources_away=AsyncMock(side_effect=[None] * TRIES + [PeciaError("still waiting")]))
    settings = load_settings(overrides={"limits": {"outage_s": 0.2}})
    job = SimpleNamespace(node_only=False, settings=settings, tracker=tracker)
    with patch.object(isolation, "AWAY_PAUSE_S", 0.1):
        return _refusal(asyncio.run, isolation.isolated(job, *call))


def _refusal(function, *arguments):
    try:
        function(*arguments)
    except PeciaError as error:
        return str(error)
    return None


if __name__ == "__main__":
    print("said", json.dumps({"embedded": embedded, "joined": joined}[sys.argv[1]](*sys.argv[2:])), flush=True)
