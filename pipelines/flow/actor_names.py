"""Which corpora a cluster is working on. Their writers' names say so, and nothing else has to be kept in step."""

from typing import Any

import ray

from cluster.session import NAMESPACE
from pipelines.flow.actors import ActorLostError, Remote

SCHEDULER = "scheduler"  # The actor of `pecia serve`.
_PREFIX = "corpus:"


def writer_name(corpus: str) -> str:
    return f"{_PREFIX}{corpus}"


def actor_names() -> list[str]:
    return [
        actor["name"] for actor in ray.util.list_named_actors(all_namespaces=True) if actor["namespace"] == NAMESPACE
    ]


def open_corpora() -> list[str]:
    return [name.removeprefix(_PREFIX) for name in actor_names() if name.startswith(_PREFIX)]


def named(name: str, role: str) -> Any:
    try:
        return Remote(ray.get_actor(name, NAMESPACE), role)
    except ValueError:
        raise ActorLostError(f"{role} is not running") from None
