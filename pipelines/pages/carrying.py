"""Gives the unchanged pages of a changed file the readings and corrections that they had before."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from msgspec.structs import replace

from pipelines.model import fingerprints
from pipelines.model.reading import Reading, new_reading_id
from pipelines.search.chunks import chunks_of
from pipelines.sources.files import DiscoveredSource, as_text
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, read_entry
from pipelines.store.history import machine_reading
from pipelines.store.state import DocumentState
from pipelines.store.tables.schemas import PAGES_PER_GROUP


class Carrying(NamedTuple):
    """From one earlier version."""

    earlier: DocumentState
    pages: dict[int, int]  # For each page that is to get a reading, its number there.
    corrections_left: list[int]  # Corrected pages there that the new version does not have.


def plan_carrying(contents: Contents, document: DocumentState, earlier: DocumentState) -> Carrying:
    old, new = _fingerprints(contents, earlier), fingerprints.unpacked(document.inspection.fingerprints)
    alike: dict[bytes, list[int]] = {}
    for number, (fingerprint, page) in enumerate(zip(old, earlier.pages, strict=False), 1):
        if fingerprint != fingerprints.UNKNOWN and page.status in ("read", "blank"):
            alike.setdefault(fingerprint, []).append(number)
    matched = {}
    for number, fingerprint in enumerate(new, 1):
        if numbers := alike.get(fingerprint):  # Equal pages are paired in order.
            matched[number] = numbers.pop(0) if len(numbers) > 1 else numbers[0]
    pages = {
        number: before
        for number, before in matched.items()
        if not (page := document.pages[number - 1]).status or page.corrected or earlier.pages[before - 1].corrected
    }
    kept = set(matched.values())
    return Carrying(earlier, pages, [n for n, page in enumerate(earlier.pages, 1) if page.corrected and n not in kept])


def carried_entries(
    contents: Contents, document: DocumentState, found: DiscoveredSource, carrying: Carrying
) -> Iterator[list[Entry]]:
    """A row group at a time."""
    earlier, pairs = carrying.earlier, iter(carrying.pages.items())
    names = [
        as_text(file.name)
        for file, count in zip(found.files, document.inspection.file_pages, strict=False)
        for _ in range(count)
    ]
    while group := list(islice(pairs, PAGES_PER_GROUP)):
        entries, readings = [], contents.readings(earlier, [before for _, before in group])
        for (page, before), reading in zip(group, readings, strict=True):
            state, standing = earlier.pages[before - 1], document.pages[page - 1].reading
            # A person's latest decision stands.
            if standing and contents.readings(document, [page])[0].at >= reading.at:
                continue
            machine = machine_reading(contents, earlier, reading) if state.corrected and not standing else None
            for one in filter(None, (machine, reading)):
                moved = _moved(one, page, names[page - 1], standing)
                moved = replace(moved, route=state.route or moved.route)
                entries.append(
                    read_entry(
                        document.doc_id,
                        moved,
                        replaces=standing,
                        low=state.low,
                        due=state.due,
                        restored=bool(standing),
                        chunks=chunks_of(moved),
                    )
                )
                standing = moved.id
        yield entries


def _moved(reading: Reading, page: int, file_name: str, standing: int) -> Reading:
    facts = reading.facts
    if facts and facts.image and facts.image.file:  # Images are numbered anew when one is put in.
        facts = replace(facts, image=replace(facts.image, file=file_name))
    corrects = (standing or None) if reading.corrected_by is not None else None
    return replace(reading, page=page, facts=facts, id=new_reading_id(), replaces=None, corrects=corrects)


def _fingerprints(contents: Contents, document: DocumentState) -> Sequence[bytes]:
    """Images that were opened without them have their checksums in their readings."""
    inspection = document.inspection
    if inspection.fingerprints or document.removed or not document.pages:
        return fingerprints.unpacked(inspection.fingerprints)
    firsts = list(accumulate(inspection.file_pages[:-1], initial=1))
    read = [page for page in firsts if document.pages[page - 1].status]
    digests = {}
    for start in range(0, len(read), PAGES_PER_GROUP):
        for reading in contents.readings(document, read[start : start + PAGES_PER_GROUP]):
            if reading.facts and reading.facts.image and reading.facts.image.checksum:
                digests[reading.page] = bytes.fromhex(reading.facts.image.checksum)
    return fingerprints.unpacked(fingerprints.of_images(list(map(digests.get, firsts)), inspection.file_pages))
