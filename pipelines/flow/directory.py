"""Which corpora a cluster is working on. Their keepers' names say so, and nothing else has to be kept in step."""

from pathlib import Path

import ray

from cluster.session import NAMESPACE

_PREFIX = "corpus:"


def keeper_name(corpus: Path) -> str:
    return f"{_PREFIX}{corpus}"


def open_corpora() -> list[Path]:
    actors = ray.util.list_named_actors(all_namespaces=True)
    names = [actor["name"] for actor in actors if actor["namespace"] == NAMESPACE]
    return [Path(name.removeprefix(_PREFIX)) for name in names if name.startswith(_PREFIX)]
