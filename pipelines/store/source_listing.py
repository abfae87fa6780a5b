"""Brings a corpus's list of sources up to date with what a job found. A place that is away has lost no file.

These look at disks that may hang, so they run in a thread while the catalogue changes. An entry that is out of date by
then is not taken.
"""

import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice

from msgspec.structs import replace

from pipelines.model.restrictions import is_restricting
from pipelines.model.source import Source
from pipelines.sources.attached import attached_source, found_inside
from pipelines.sources.files import DiscoveredSource, as_text
from pipelines.sources.places import Places
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Listed, Unlisted, Unreadable
from pipelines.store.state import SourceState

MOST_COPIES_CHECKED = 16  # An archive may hold one cover sheet thousands of times.


def listing_entries(catalogue: Catalogue, found: Sequence[DiscoveredSource]) -> list[Entry]:
    entries = []
    for one in found:
        source = one.source
        if known := catalogue.sources.get(source.key):
            # It keeps the name that people know it by, and its fields unless a manifest gives new ones.
            old = known.source
            kept, named = source if one.described else old, old if old.size or old.stamp else source
            source = replace(kept, root=named.root, path=named.path, name=named.name)
            source = replace(source, size=one.source.size, stamp=one.source.stamp, within=one.source.within)
            source = source if one.sets_restriction else _still_closed(source, old)
            if source.stamp != old.stamp:  # Those that it still holds are listed again when it has been opened.
                entries += _detached(catalogue, source.key)
        entries.append(Entry(Listed(source)))
    for old in _of_other_batches(catalogue, found):
        entries.append(Entry(Listed(replace(old, name=f"{os.path.basename(old.root)}/{old.name}"))))
    return entries + [Entry(Unlisted(source.key)) for source in _abandoned(catalogue, found)]


def moving_entries(catalogue: Catalogue, found: DiscoveredSource) -> list[Entry]:
    """For a source that is open. Where a file of its name is gone from elsewhere, it has moved here, changed or not."""
    state, places, entries = catalogue.sources.get(found.source.key), Places(), []
    if state is None or state.doc_id is None:
        return []
    entries += _gathered(catalogue, found, state) if found.volume else []
    new, copies = state.source, catalogue.documents[state.doc_id].sources
    earlier = {one.source.key: one.source for one in catalogue.namesakes(new) if one.doc_id}
    for key, old in islice(list(copies.items()), MOST_COPIES_CHECKED):
        if key != new.key and os.path.basename(key) == os.path.basename(new.key):
            earlier[key] = old
    for key, old in earlier.items():
        if places.is_gone(old):
            if not (found.described or new.identifier or new.language or new.fields):
                entries.append(
                    Entry(Listed(replace(new, identifier=old.identifier, language=old.language, fields=old.fields)))
                )
            elif not found.sets_restriction:
                entries.append(Entry(Listed(_still_closed(new, old))))
            entries += _detached(catalogue, key)
            entries.append(Entry(Unlisted(key, key not in copies, state.doc_id)))
    return entries


def attached_entries(catalogue: Catalogue, holder: DiscoveredSource) -> tuple[list[DiscoveredSource], list[Entry]]:
    """For a source that is open: the attached files that are to be read, and the entries that list all of them."""
    state = catalogue.sources.get(holder.source.key)
    if state is None or state.doc_id is None:
        return [], []
    found, entries = [], []
    for attached in catalogue.documents[state.doc_id].inspection.attached or ():
        source = attached_source(state.source, attached)
        entries.append(Entry(Listed(source)))
        if attached.error:
            entries.append(Entry(Unreadable(source.key, attached.error, "attachment")))
        else:
            found.append(found_inside(holder, source))
    return found, entries


def _still_closed(source: Source, old: Source) -> Source:
    return replace(
        source, fields=source.fields | {name: value for name, value in old.fields.items() if is_restricting(name)}
    )


def _gathered(catalogue: Catalogue, found: DiscoveredSource, volume: SourceState) -> list[Entry]:
    """Images that were read one by one become part of their volume, but for those with a record of their own."""
    images = filter(None, (catalogue.sources.get(as_text(file.address)) for file in found.files))
    records: tuple[object, ...] = ((None, {}), (volume.source.identifier, volume.source.fields))
    loose = (one.source for one in images if (one.source.identifier, one.source.fields) in records)
    return [Entry(Unlisted(source.key, True, volume.doc_id)) for source in loose]


def _detached(catalogue: Catalogue, key: str) -> list[Entry]:
    attached = catalogue.attached_to(key)
    return [Entry(Unlisted(inner.source.key, True, catalogue.sources[key].doc_id)) for inner in attached]


def _of_other_batches(catalogue: Catalogue, found: Sequence[DiscoveredSource]) -> list[Source]:
    """Gone, and named like new files, but from a folder of which nothing has come along unchanged.

    Batches of scans repeat their names, and are deleted once read. Their documents must not pass for outdated.
    """
    pairs = [(old.source, one.source) for one in found for old in catalogue.namesakes(one.source) if old.doc_id]
    moved, places = {old.root for old, new in pairs if old.stamp == new.stamp}, Places()
    files = Counter(state.source.root for state in list(catalogue.sources.values())) if pairs else Counter()
    others = {old.key: old for old, _ in pairs if old.root not in moved and files[old.root] > 1}
    return [old for old in others.values() if places.is_gone(old)]


def _abandoned(catalogue: Catalogue, found: Sequence[DiscoveredSource]) -> list[Source]:
    """Left unopened by a job that was stopped, and gone since. They would keep coverage incomplete for ever."""
    places, names = Places(), {one.source.name for one in found}
    is_there = cache(lambda root: places[root].holds_anything(root))
    states = map(catalogue.sources.get, catalogue.unopened - {one.source.key for one in found})
    leftovers = (state.source for state in states if state)
    return [one for one in leftovers if (one.name in names or is_there(one.root)) and places.is_gone(one)]
