"""The files that start an elastic cluster, with its GPU nodes as the settings describe them."""

import re
from importlib.resources import files
from typing import Literal

from cluster.settings import GpuNodeSettings

Platform = Literal["aws", "kuberay"]


def cluster_file(platform: Platform, nodes: GpuNodeSettings) -> str:
    """The text is changed in place, so that its comments on what else to fill in are kept."""
    values: dict[str, object] = {
        r"max_workers: ": nodes.max_nodes,
        r"idle_timeout_minutes: ": f"{nodes.idle_minutes:g}",
        r"\{CPU: ": nodes.cpus,
        r", GPU: ": nodes.gpus,
        r"maxReplicas: ": nodes.max_nodes,
        r"idleTimeoutSeconds: ": round(60 * nodes.idle_minutes),
        r'cpu: "(?=.*nvidia)': nodes.cpus,
        r'nvidia.com/gpu: "': nodes.gpus,
    }
    text = (files("cluster") / "deploy" / f"{platform}.yaml").read_text("utf-8")
    for before, value in values.items():
        text = re.sub(rf"({before})\d+", rf"\g<1>{value}", text)
    return text
