"""Commits what a changed file's pages can keep, while sealing may be moving its earlier version's files."""

import asyncio

from pipelines.model.restrictions import today
from pipelines.pages.carrying import carried_entries, plan_carrying
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.catalogue_view import copy_of
from pipelines.store.committer import Committer
from pipelines.store.contents import Contents
from pipelines.store.restricted import Screen

TRIES, PAUSE_S = 4, 0.3
PAGES_NAMED = 10


async def carry_over(committer: Committer, storage: Storage, found: DiscoveredSource, doc_id: str) -> list[str]:
    """Returns what the user must be told."""
    catalogue = await committer.catalogue()
    known = filter(None, map(catalogue.documents.get, catalogue.documents[doc_id].earlier))
    notices = []
    # All of them, since a version may have been replaced in its turn before it was read.
    for number, earlier_id in enumerate([one.doc_id for one in known if not one.removed]):
        for _ in range(TRIES):
            try:
                left = await _carry(committer, Contents(storage), found, doc_id, earlier_id)
                break
            except OutdatedError:
                await asyncio.sleep(PAUSE_S)
        else:
            notices.append("has changed, and is read anew, since its earlier readings are damaged.")
            continue
        if left and not number:
            pages = ", ".join(map(str, left[:PAGES_NAMED])) + (" and more" if left[PAGES_NAMED:] else "")
            notices.append(
                f"has changed, and no longer has these corrected pages as they were: {pages}. "
                f"The corrections are kept in its earlier version, {earlier_id[:12]}."
            )
    return [f"{_public_name(found, catalogue)} {notice}" for notice in notices]


def _public_name(found: DiscoveredSource, catalogue: Catalogue) -> str:
    """Any key that reads may see a job's notices."""
    is_open = found.source.key in Screen().of(catalogue, 0, today()).sources
    return found.source.name if is_open else "A restricted file"


async def _carry(
    committer: Committer, contents: Contents, found: DiscoveredSource, doc_id: str, earlier_id: str
) -> list[int]:
    documents = (await committer.catalogue()).documents
    document, earlier = copy_of(documents[doc_id]), copy_of(documents[earlier_id])
    carrying = await in_own_thread(plan_carrying, contents, document, earlier)
    groups = carried_entries(contents, document, found, carrying)
    while (entries := await in_own_thread(next, groups, None)) is not None:
        await committer.commit(entries)
    return carrying.corrections_left if document.pages else []
