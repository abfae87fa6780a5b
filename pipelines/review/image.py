"""A picture of a page, from its source file."""

import io
from collections.abc import Sequence

from pydantic import SecretStr

from cluster.errors import ConflictError, UsageError
from pipelines.documents.base import DocumentError
from pipelines.pages.shards import Shard, opened, shards_of
from pipelines.runtimes.watchdog import time_limit
from pipelines.sources.errors import SourceUnavailableError
from pipelines.storage.storage import Storage
from pipelines.store.known_sources import found_again
from pipelines.store.state import DocumentState

JPEG_QUALITY = 85
LOCKED = "the file is encrypted and Pecia keeps no passwords, so it is shown only to whoever gives one"


def shard_of(storage: Storage, document: DocumentState, page: int) -> Shard:
    try:
        found = found_again(document, storage)
    except UsageError:  # Its message gives the file's place, which a reader of the corpus need not know.
        raise ConflictError(
            f"{document.title} has moved or changed since it was read. Read it from its new place to see its pages "
            "again; nothing that is the same is reread"
        ) from None
    return next(shards_of(found, document.inspection, [page], 1))


def page_jpeg(shard: Shard, side_px: int, limit_s: float, passwords: Sequence[SecretStr] = ()) -> bytes:
    """Of the shard's first page, no longer than `side_px` either way. It may crash or end its process."""
    number, jpeg = shard.pages[0] - shard.offset, io.BytesIO()
    try:
        with time_limit(limit_s), opened(shard.files, [one.get_secret_value() for one in passwords]) as document:
            facts = document.facts(number)
            image = document.render(number, 72 * side_px / max(facts.width_pt, facts.height_pt), side_px**2)
    except (DocumentError, SourceUnavailableError) as error:
        if isinstance(error, DocumentError) and error.code == "password":
            raise ConflictError("that password does not open the file" if passwords else LOCKED) from None
        raise ConflictError(f"the page cannot be shown: {error}") from None
    image.thumbnail((side_px, side_px))
    image.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return jpeg.getvalue()
