"""A dispatcher's gates, one for each lane: their sizes, and when scans skip OCR. It needs no Ray."""

import math
from collections.abc import Mapping

from cluster.placement.plan import Plan
from cluster.settings import Lane, Pool
from pipelines.flow.gate import Gate
from pipelines.flow.messages import Conditions
from pipelines.pages.transitions import model_for_scans

# A vision lane that has been short of pages for this long is starving. At the start of a job it always is for a moment.
STARVING_S = 15


class Gates:
    def __init__(self, plan: Plan, pools: Mapping[Pool, object], dispatchers: int) -> None:
        self._plan, self._dispatchers = plan, dispatchers
        self._gates = {pool: Gate() for pool in pools}
        self._fed_at = math.inf
        self.lanes: tuple[Lane, ...] = plan.lanes  # Less those that have given way.

    def __contains__(self, pool: object) -> bool:
        return pool in self._gates

    def __getitem__(self, pool: Pool) -> Gate:
        return self._gates[pool]

    def follow(self, conditions: Conditions, urgent: bool, now: float) -> None:
        """A lane with no replica is sent nothing: Serve would skip the policy and start them one at a time.

        What a question waits for is `urgent`, and gets a slot even when the job's share is none.
        """
        self.lanes = conditions.lanes
        for pool, gate in self._gates.items():
            held = conditions.capacity.replicas.get(pool, 0) * self._plan.served[pool].pages_held
            share = conditions.capacity.shares.get(pool, 1)
            # Rounded down, since what finds no slot waits in Serve's router, where nothing keeps it from starving.
            size = math.floor(held * share / self._dispatchers)
            gate.resize(size or min(held, urgent or share > 0))
            if pool != "candidate" and pool not in self.lanes:
                gate.divert_all()
        self._feed_the_model(conditions.ocr_overflow, now)

    def _feed_the_model(self, overflow: int, now: float) -> None:
        """Scans skip OCR only while it is far behind, and only as many as the vision lane has empty slots for."""
        lane = model_for_scans(self.lanes)
        if not lane or "ocr" not in self._gates:
            return
        gate = self._gates[lane]
        if gate.waiting >= gate.slots or now < self._fed_at:
            self._fed_at = now
        if now - self._fed_at >= STARVING_S:
            self._gates["ocr"].divert(min(gate.free, math.ceil(overflow / self._dispatchers)))
