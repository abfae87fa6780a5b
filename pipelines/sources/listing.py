"""Brings a corpus's list of sources up to date with what a job found."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from pipelines.sources.files import Found
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Listed, Unlisted


def listing_entries(catalogue: Catalogue, found: Sequence[Found]) -> list[Entry]:
    entries = []
    for one in found:
        source = one.source
        if known := catalogue.sources.get(source.key):
            # It keeps the name that people know it by, and its fields unless a manifest gives new ones.
            old = known.source
            kept = source if one.described else old
            source = replace(kept, root=old.root, path=old.path, name=old.name, size=source.size, stamp=source.stamp)
        entries.append(Entry(Listed(source)))
    # Left by a job that was stopped. They would keep coverage incomplete for ever.
    leftovers = catalogue.unopened - {one.source.key for one in found}
    return entries + [Entry(Unlisted(key)) for key in leftovers if not os.path.exists(key)]


def moving_entries(catalogue: Catalogue, found: Found) -> list[Entry]:
    """For a source that is open. Where the same file under the same name is gone from elsewhere, it has moved here."""
    state, entries = catalogue.sources[found.source.key], []
    for key, old in catalogue.documents[state.doc_id].sources.items() if state.doc_id else ():
        if (
            key != found.source.key
            and os.path.basename(key) == os.path.basename(found.source.key)
            and not os.path.exists(key)
        ):
            if not (found.described or state.source.identifier or state.source.language or state.source.fields):
                source = replace(state.source, identifier=old.identifier, language=old.language, fields=old.fields)
                entries.append(Entry(Listed(source)))
            entries.append(Entry(Unlisted(key)))
    return entries
