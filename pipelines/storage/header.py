"""`corpus.json`: the format version, and the embedder that the corpus's vectors need."""

import os

import msgspec
from msgspec import Struct

from cluster.errors import UsageError
from cluster.hub import LocalModel
from cluster.settings import EmbedderSettings
from pipelines.storage import uploads
from pipelines.storage.storage import LOCK, Storage, StoreError

FORMAT = 1
KEY = "corpus.json"
TOMBSTONES, QUARANTINE = "tombstones", "quarantine"
EARLIER_VERSIONS = "earlier-versions"
SEALED_FOLDERS = ("documents", "pages", "chunks", "indexes", "history")
WRITERS_FOLDERS = (*SEALED_FOLDERS, "journal", TOMBSTONES, QUARANTINE, EARLIER_VERSIONS)
FOLDERS = (*WRITERS_FOLDERS, "jobs", uploads.FOLDER, "audit", "review-samples", "cache")
OWN_NAMES = frozenset({*FOLDERS, KEY, LOCK})


class Header(Struct, frozen=True):
    format: int
    embedder: dict[str, str | None]


def has_header(storage: Storage) -> bool:
    return storage.exists(KEY)


def corpus_embedder(storage: Storage) -> EmbedderSettings:
    """Also checks that this is a corpus, in a format that this version reads."""
    try:
        tree = msgspec.json.decode(storage.read(KEY), type=dict)
        if tree.get("format", FORMAT) != FORMAT:
            raise StoreError(
                f"{storage.location} has format {tree['format']}, and this Pecia reads format {FORMAT}; upgrade Pecia"
            )
        return EmbedderSettings.model_validate(msgspec.convert(tree, Header).embedder)
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(
            f"{storage.location} is not a corpus: it has no {KEY}. `pecia run` makes one, "
            "and a served one is known by its name only with --url or PECIA_URL"
        ) from None
    except (OSError, ValueError) as error:
        raise StoreError(f"cannot read {storage.location}/{KEY}: {error}") from error


def check_vacant(storage: Storage) -> None:
    """Refuse to make a corpus where its files would mix with someone's own."""
    if storage.is_local and os.path.isfile(storage.location):
        raise UsageError(f"--corpus needs a folder, and {storage.location} is a file")
    if taken := [name for name in storage.names("") if name in FOLDERS]:
        raise UsageError(
            f"{storage.location} is not a corpus, and has a `{taken[0]}` of its own; choose an empty folder"
        )


def pinned(embedder: EmbedderSettings, local: LocalModel) -> EmbedderSettings:
    """Names the exact weights, since vectors from two revisions of a model do not compare."""
    exact = {"revision": local.revision} if local.revision else {"model": str(local.folder.resolve())}
    return embedder.model_copy(update=exact)


def write_header(storage: Storage, embedder: EmbedderSettings) -> None:
    storage.write(KEY, msgspec.json.format(msgspec.json.encode(Header(FORMAT, embedder.model_dump()))) + b"\n")
