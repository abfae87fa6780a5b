"""A process's link to the lanes on Serve, for all its jobs: it pushes their backlog, and learns which replicas run."""

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import Mapping

import ray

from cluster import ray_compat
from cluster.placement.plan import Plan, claimable_cpus
from cluster.settings import Pool, Settings
from jobs.running.serve_deploy import deploy_lanes
from jobs.running.usage_meter import UsageMeter
from pipelines.flow import backlog
from pipelines.flow.app_health import AppHealth, app_health
from pipelines.runtimes.coroutines import Signal, task_group, wait_until_set
from pipelines.runtimes.threads import in_own_thread

PUSH_PAUSE_S = 0.5
# Serve tells nobody of a change, so it is asked: only while pages wait, and more often while they wait for a start.
ASK_EVERY_S, ASK_WHILE_STARTING_S = 2.0, 0.3

log = logging.getLogger(__name__)


class LaneMonitor:
    def __init__(self) -> None:
        self.health: dict[str, AppHealth] = {}  # By application.
        self.changed = Signal()
        self.meter = UsageMeter()
        self._name = secrets.token_hex(8)
        self._backlogs: dict[str, Mapping[str, int]] = {}  # By owner.
        self._warm: dict[str, int] = {}
        self._push_due, self._ask_due = asyncio.Event(), asyncio.Event()

    async def deploy(self, settings: Settings, plan: Plan) -> dict[Pool, str]:
        """Gives each lane's application."""
        apps, self.health = await in_own_thread(deploy_lanes, settings, plan)
        self.changed.notify()
        return apps

    def keep_warm(self, apps: list[str]) -> None:
        self._warm = dict.fromkeys(apps, 1)
        self._push_due.set()

    def set_backlog(self, owner: str, pages: Mapping[str, int]) -> None:
        """`pages` is by application."""
        pages, before = +Counter(pages), self._backlogs.pop(owner, {})
        if pages:
            self._backlogs[owner] = pages
        if pages != before:
            self._push_due.set()
        if pages.keys() - before.keys():
            self._ask_due.set()

    async def run(self) -> None:
        """Until it is cancelled."""
        try:
            async with task_group() as group:
                group.create_task(self._push_backlog())
                group.create_task(self._ask_health())
                group.create_task(self.meter.run())
        finally:
            if self.health:
                ray_compat.call_in_serve_controller(backlog.receive, self._name, backlog.Backlog({}, 0))

    async def _push_backlog(self) -> None:
        while True:
            await wait_until_set(self._push_due, backlog.PUSH_EVERY_S)
            self._push_due.clear()
            pages = sum(map(Counter, self._backlogs.values()), Counter[str]()) | Counter(self._warm)
            try:
                await in_own_thread(self._push, pages)
            except Exception:
                log.exception("cannot tell Serve of the backlog")
            await asyncio.sleep(PUSH_PAUSE_S)

    def _push(self, pages: dict[str, int]) -> None:
        cpus = claimable_cpus(int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
        ray_compat.call_in_serve_controller(backlog.receive, self._name, backlog.Backlog(dict(pages), cpus))

    async def _ask_health(self) -> None:
        while True:
            wanted = {app for pages in self._backlogs.values() for app in pages}
            starting = any(app not in self.health or not self.health[app].running for app in wanted)
            every_s = ASK_WHILE_STARTING_S if starting else ASK_EVERY_S
            await wait_until_set(self._ask_due, every_s if wanted else None)
            self._ask_due.clear()
            try:
                self.health = await in_own_thread(app_health)
            except Exception:
                log.exception("cannot ask about the lanes")
            self.changed.notify()
