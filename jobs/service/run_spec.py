"""From an order to the request that a job runs, within what its corpus may read."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from cluster.errors import UsageError
from cluster.placement.plan import Plan
from cluster.settings import Settings
from jobs.running.request import JobRequest, make_request, read_passwords
from pipelines.job_records.orders import Order
from pipelines.readers.ocr.recognition.scripts import check_languages
from pipelines.sources.roots import Roots
from pipelines.storage.storage import Storage
from pipelines.store.known_sources import found_again
from pipelines.store.state import DocumentState


@dataclass(frozen=True)
class RunSpec:
    """All that a run needs. It is never stored, since it holds passwords."""

    corpus: str
    order: Order
    service: Settings
    service_plan: Plan
    passwords: tuple[str, ...] = ()

    @property
    def settings(self) -> Settings:
        return settings_for(self.order, self.service)

    @property
    def plan(self) -> Plan:
        return self.service_plan.only(self.order.lanes, self.service.lanes.candidate.lane)

    def check(self) -> None:
        """What can be said at once, while the caller waits."""
        self.order.check()
        self.service_plan.only(self.order.lanes, self.service.lanes.candidate.lane)
        check_languages(self.order.languages)
        if self.order.documents and self._places:
            raise UsageError("a job takes either sources or documents of the corpus, and not both")
        for place in self._places:
            self._roots.check(place)

    def missing(self) -> list[str]:
        return [place for place in self._places if _is_missing(place)]

    def away(self) -> str | None:
        """A job waits if nothing that it names is there, as when a disk is not mounted."""
        gone = [place for place in self._places if _is_missing(place) or _is_empty(place)]
        return f"{gone[0]} is missing or empty" if gone and len(gone) == len(self._places) else None

    def request(self, documents: Sequence[DocumentState]) -> JobRequest:
        """`documents` are those that the order names. Named files that have since been deleted are left out."""
        order = self.order
        if order.documents:
            return self._request_for(documents)
        return make_request(
            [source for source in order.sources if not _is_missing(source)],
            self.settings,
            manifest=order.manifest,
            volumes=order.group == "folder",
            sample_size=order.sample,
            seed=order.seed,
            passwords=self.passwords,
            roots=self._roots,
            corpus=self.corpus,
        )

    @property
    def _places(self) -> Sequence[str]:
        return [*self.order.sources, *filter(None, [self.order.manifest])]

    @property
    def _roots(self) -> Roots:
        return Roots(self.service.serve.roots_of(Storage(self.corpus).name), self.corpus)

    def _request_for(self, documents: Sequence[DocumentState]) -> JobRequest:
        storage = Storage(self.corpus)
        found = tuple(found_again(document, storage) for document in documents)
        return JobRequest(self.order.documents, found, {}, self.settings, read_passwords(self.passwords, None))


def settings_for(order: Order, service: Settings) -> Settings:
    languages = tuple(dict.fromkeys((*service.reading.languages, *order.languages)))
    reading = {"quality": order.quality or service.reading.quality, "languages": languages}
    return service.model_copy(update={"reading": service.reading.model_copy(update=reading)})


def name_of(order: Order) -> str:
    if order.name and order.name.strip():
        return order.name.strip()
    places = [*order.sources, *filter(None, [order.manifest])]
    if not places:
        return "reread"
    return (PurePosixPath(places[0]).name or places[0]) + (f" and {len(places) - 1:,} more" if places[1:] else "")


def _is_missing(place: str) -> bool:
    return "://" not in place and not os.path.exists(place) and not glob.has_magic(place)


def _is_empty(place: str) -> bool:
    return os.path.isdir(place) and os.access(place, os.R_OK) and not os.listdir(place)
