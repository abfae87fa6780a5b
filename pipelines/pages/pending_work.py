"""What a job still has to do. Starting, resuming and upgrading are all this one question."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cluster.settings import Lane, Pool
from pipelines.pages.transitions import AtJobStart, LanePolicy, next_lane
from pipelines.sources.attached import attached_source
from pipelines.sources.files import DiscoveredSource
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Listed, Routed
from pipelines.store.source_listing import listing_entries
from pipelines.store.state import DocumentState, PageState


@dataclass(frozen=True)
class PendingWork:
    policy: LanePolicy
    has_passwords: bool = False

    def needs_opening(self, catalogue: Catalogue, key: str) -> bool:
        doc_id = catalogue.sources[key].doc_id
        if doc_id is None:
            return True
        document = catalogue.documents[doc_id]
        locked = document.inspection.error_code == "password" or not document.inspection.known
        not_looked_into = document.inspection.attached is None and not document.inspection.error
        return not document.removed and ((self.has_passwords and locked) or (self.policy.upgrade and not_looked_into))

    def needs_work(self, catalogue: Catalogue, key: str) -> bool:
        """On the source itself, or on a file that is attached to it."""
        if self.needs_opening(catalogue, key):
            return True
        state = catalogue.sources[key]
        document = catalogue.documents[state.doc_id or ""]
        if any(page.due or self._due(page) for page in document.pages):
            return True
        for attached in document.inspection.attached or ():
            source = attached_source(state.source, attached)
            if source.key not in catalogue.sources or catalogue.sources[source.key].source != source:
                return True
            if not attached.error and self.needs_work(catalogue, source.key):
                return True
        return False

    def rerouting(self, document: DocumentState, spared: Collection[Pool] = ()) -> list[Entry]:
        """Sends pages to this job's lanes, where an earlier job left them otherwise.

        Those that wait for a `spared` lane stay there, since a job that is still running will read them.
        """
        return [
            Entry(Routed(document.doc_id, number, page.route, due, after=page.reading))
            for number, page in enumerate(document.pages, 1)
            if page.route and page.due not in spared and (due := self._due(page)) != page.due
        ]

    def is_done(self, catalogue: Catalogue, found: Sequence[DiscoveredSource]) -> bool:
        for event, _ in listing_entries(catalogue, found):
            known = catalogue.sources.get(event.source.key) if isinstance(event, Listed) else None
            if not isinstance(event, Listed) or known is None or known.source != event.source:
                return False
        unsealed = any(document.ready_to_seal for document in catalogue.documents.values())
        unembedded = any(page.status == "read" and not page.embedded for page in +catalogue.whole.tally)
        return not (unsealed or unembedded or any(self.needs_work(catalogue, one.source.key) for one in found))

    def _due(self, page: PageState) -> Lane | None:
        return next_lane(page, AtJobStart(), self.policy)
