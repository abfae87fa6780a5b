"""The question API on Ray Serve. It answers for every corpus that a job on the cluster has open."""

from functools import lru_cache
from pathlib import Path

from fastapi import FastAPI
from ray import serve
from ray.serve.api import RunTarget

from pipelines.flow.directory import open_corpora

APP_NAME = "pecia-questions"


def _api() -> FastAPI:
    from pipelines.search.corpus import Corpus
    from serve_apps.api import UnknownCorpusError, question_api

    opened = lru_cache(maxsize=32)(lambda folder, _created_ns: Corpus(folder))

    def corpus_named(name: str) -> Corpus:
        folders = [folder for folder in open_corpora() if folder.name == name]
        if len(folders) != 1:
            raise UnknownCorpusError(f"{len(folders) or 'no'} corpora named {name!r} are open on this cluster")
        return opened(folders[0], _created_ns(folders[0]))

    return question_api(corpus_named)


def _created_ns(folder: Path) -> int:
    """Tells a corpus from an earlier one that was deleted from the same place."""
    return (folder / "corpus.json").stat().st_mtime_ns


@serve.ingress(_api)
class Questions:
    pass


def question_app() -> RunTarget:
    deployment = serve.deployment(
        Questions, name="questions", ray_actor_options={"num_cpus": 0}, max_ongoing_requests=32
    )
    return RunTarget(deployment.bind(), name=APP_NAME, route_prefix="/")
