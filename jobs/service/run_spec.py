"""From an order to the request that a job runs, within what its corpus may read."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from msgspec.structs import replace as replace_fields

from cluster.errors import NotFoundError, UsageError
from cluster.placement.plan import Plan
from cluster.settings import Settings
from jobs.running.request import JobRequest, make_request, read_passwords
from pipelines.job_records.orders import Order
from pipelines.readers.ocr.models import check_languages
from pipelines.sources.roots import Roots
from pipelines.storage.storage import Storage
from pipelines.store.follower import Follower
from pipelines.store.known_sources import found_again

FEW_FILES = 8


@dataclass(frozen=True)
class RunSpec:
    """All that a run needs. It is handed over in memory, since it holds passwords."""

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
        for place in self._places:
            self._roots.check(place)

    def missing(self) -> list[str]:
        return [place for place in self._places if _is_missing(place)]

    def away(self) -> str | None:
        """A job waits if nothing that it names is there, as when a disk is not mounted."""
        gone = [place for place in self._places if _is_missing(place) or _is_empty(place)]
        return f"{gone[0]} is missing or empty" if gone and len(gone) == len(self._places) else None

    def request(self) -> JobRequest:
        """Files that were named and have been deleted since are left out."""
        order = self.order
        if order.documents:
            return self._known_documents()
        return make_request(
            [source for source in order.sources if not _is_missing(source)],
            self.settings,
            manifest=order.manifest,
            volumes=order.group == "folder",
            sample_size=order.sample,
            seed=order.seed,
            passwords=self.passwords,
            roots=self._roots,
        )

    def first_files(self) -> "RunSpec | None":
        """Of a job that names files outright, some that take no time to find."""
        order = self.order
        if order.manifest or order.sample or order.group == "folder" or not all(map(_is_one_file, order.sources)):
            return None
        names = [os.path.basename(source) for source in order.sources]
        if len(set(names)) < len(names):  # They are told apart by names that depend on the whole list.
            return None
        few = replace_fields(order, sources=order.sources[:FEW_FILES], documents=order.documents[:FEW_FILES])
        return replace(self, order=few)

    @property
    def _places(self) -> Sequence[str]:
        return [*self.order.sources, *filter(None, [self.order.manifest])]

    @property
    def _roots(self) -> Roots:
        return Roots(self.service.serve.roots_of(Storage(self.corpus).name), self.corpus)

    def _known_documents(self) -> JobRequest:
        if self._places:
            raise UsageError("a job takes either sources or documents of the corpus, and not both")
        storage = Storage(self.corpus)
        documents = Follower(storage).catalogue.documents
        if unknown := [id_ for id_ in self.order.documents if id_ not in documents or not documents[id_].current]:
            raise NotFoundError(f"the corpus has no document with the id {unknown[0]!r}")
        found = tuple(found_again(documents[doc_id], storage) for doc_id in dict.fromkeys(self.order.documents))
        return JobRequest(self.order.documents, found, 0, self.settings, read_passwords(self.passwords, None))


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


def _is_one_file(place: str) -> bool:
    return os.path.isfile(place) or ("://" in place and bool(PurePosixPath(place).suffix) and not glob.has_magic(place))
