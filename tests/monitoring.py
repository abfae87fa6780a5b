"""The metrics that the shipped dashboard and alerts name, and those that a running job exports."""

import json
import re
from contextlib import suppress
from pathlib import Path

import httpx

DEPLOY = Path(__file__).parents[1] / "cluster" / "deploy"


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]


def named_metrics():
    return set(re.findall(r"\bray_\w+", " ".join([*dashboard_queries(), (DEPLOY / "alerts.yaml").read_text()])))


class Scraper:
    """Remembers every name that it has seen, since a replica's metrics end with it."""

    def __init__(self, job, port):
        token = Path(job.announced(r"the token in (\S+)\)")).read_text()
        self._client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
        self._client.headers["Authorization"] = f"Bearer {token}"
        self.seen = set()

    def has_seen(self, names):
        with suppress(httpx.TransportError):
            text = self._client.get("/metrics").text
            self.seen.update(re.findall(r"^ray_\w+", text, re.MULTILINE))
        return names <= self.seen
