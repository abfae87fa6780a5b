"""Closing documents and opening them again. The service and `pecia restrict` differ only in how they commit."""

from collections.abc import Sequence

from cluster.errors import UsageError
from pipelines.model.restrictions import FOR_GOOD, closed_until, last_day, today
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Restricted
from serve_apps.api.removal import id_of
from serve_apps.api.schemas import RestrictedDocument, Restriction


def restriction(
    catalogue: Catalogue, names: Sequence[str], until: str | None, lift: bool
) -> tuple[list[Entry], Restriction]:
    """What is to be committed, and how the documents will then stand. Refuses unless each name is of one document."""
    if not names:
        raise UsageError("name at least one document")
    if lift and until is not None:
        raise UsageError("a restriction is either lifted or given a date, and not both")
    day = None if lift else FOR_GOOD if until is None else last_day(until.strip())
    if not lift and (day is None or day < today()):
        raise UsageError(f"{until!r} is not a day or a year that is still to come; give one like 2075-03-31 or 2075")
    documents = [catalogue.documents[doc_id] for doc_id in dict.fromkeys(id_of(catalogue, name) for name in names)]
    results = []
    for document in documents:
        dates = (day, *(closed_until(source.fields) for source in document.sources.values()))
        last = max((one for one in dates if one and one >= today()), default=None)
        results.append(RestrictedDocument(document.title, document.doc_id, last))
    return [Entry(Restricted(document.doc_id, day)) for document in documents], Restriction(results)
