"""The question API on Ray Serve. It answers for every corpus that a job on the cluster has open."""

import logging
import threading
import time
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI
from ray import serve
from ray.serve.api import RunTarget

from cluster.hardware import holds_gpu
from cluster.plan import Plan
from cluster.settings import Settings
from pipelines.flow.directory import open_corpora
from serve_apps.answers import ServedWriter

if TYPE_CHECKING:
    from pipelines.search.corpus import Corpus

APP_NAME = "pecia-questions"
WARM_EVERY_S = 2
ON_THE_HEAD = {"node:__internal_head__": 0.001}


class Questions:
    def __init__(self, settings: Settings, written: bool) -> None:
        from pipelines.search.corpus import Corpus

        writer, use_gpu = ServedWriter() if written else None, holds_gpu()
        self._opened = lru_cache(maxsize=32)(
            lambda folder, _created_ns: Corpus(folder, settings, writer=writer, use_gpu=use_gpu)
        )
        self._lock = threading.Lock()
        threading.Thread(target=self._keep_warm, daemon=True).start()

    def corpus_named(self, name: str) -> "Corpus":
        from serve_apps.api import UnknownCorpusError

        folders = [folder for folder in open_corpora() if folder.name == name]
        if not folders:
            raise UnknownCorpusError(f"no corpus named {name!r} is open here; the name is that of its folder")
        if len(folders) > 1:
            raise UnknownCorpusError(f"{len(folders)} corpora on this cluster are named {name!r}; rename a folder")
        return self._corpus(folders[0])

    def _corpus(self, folder: Path) -> "Corpus":
        # The time tells a corpus from an earlier one that was deleted from the same place.
        with self._lock:
            return self._opened(folder, (folder / "corpus.json").stat().st_mtime_ns)

    def _keep_warm(self) -> None:
        """So that no question has to index all that was read since the last."""
        while True:
            start = time.monotonic()
            try:
                for folder in open_corpora():
                    self._corpus(folder).warm()
            except Exception:  # A question will meet the same error, and report it.
                logging.getLogger("ray.serve").exception("cannot bring the indexes up to date")
            time.sleep(max(0.1, WARM_EVERY_S - (time.monotonic() - start)))


def _api() -> FastAPI:
    from serve_apps.api import question_api

    def corpus_named(name: str) -> "Corpus":
        replica: Any = serve.get_replica_context().servable_object
        corpus: Corpus = replica.corpus_named(name)
        return corpus

    return question_api(corpus_named)


def question_app(settings: Settings, plan: Plan) -> RunTarget:
    # On a GPU node it would keep that node from ever being removed.
    place = {"resources": ON_THE_HEAD} if settings.autoscaling.elastic else {"num_gpus": plan.search_gpus}
    deployment = serve.deployment(
        serve.ingress(_api)(Questions),
        name="questions",
        num_replicas=settings.serve.replicas,
        ray_actor_options={"num_cpus": 0, **place},
        max_ongoing_requests=256,  # A question that follows a job holds one until the job ends.
    )
    return RunTarget(deployment.bind(settings, plan.answers is not None), name=APP_NAME, route_prefix="/")
