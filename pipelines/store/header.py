"""`corpus.json`: the format version, and the embedder that the corpus's vectors need."""

import msgspec
from msgspec import Struct

from cluster.errors import UsageError
from cluster.hub import LocalModel
from cluster.settings import EmbedderSettings
from pipelines.store.storage import Storage, StoreError

FORMAT = 1
KEY = "corpus.json"
FOLDERS = ("documents", "pages", "chunks", "indexes", "history", "journal", "jobs", "cache")


class Header(Struct, frozen=True):
    format: int
    embedder: dict[str, str | None]


def has_header(storage: Storage) -> bool:
    return storage.exists(KEY)


def corpus_embedder(storage: Storage) -> EmbedderSettings:
    """Also checks that this is a corpus, in a format that this version reads."""
    if not has_header(storage):
        raise UsageError(f"{storage.root} is not a corpus: it has no {KEY}. `pecia run` makes one")
    try:
        tree = msgspec.json.decode(storage.read(KEY), type=dict)
        if tree.get("format", FORMAT) != FORMAT:
            raise StoreError(
                f"{storage.root} has format {tree['format']}, and this Pecia reads format {FORMAT}; upgrade Pecia"
            )
        return EmbedderSettings.model_validate(msgspec.convert(tree, Header).embedder)
    except (OSError, ValueError) as error:
        raise StoreError(f"cannot read {storage.root / KEY}: {error}") from error


def check_vacant(storage: Storage) -> None:
    """Refuse to make a corpus where its files would mix with someone's own."""
    if storage.root.is_file():
        raise UsageError(f"--corpus needs a folder, and {storage.root} is a file")
    if taken := [folder for folder in FOLDERS if storage.exists(folder)]:
        raise UsageError(f"{storage.root} is not a corpus, and has a `{taken[0]}` of its own; choose an empty folder")


def pinned(embedder: EmbedderSettings, local: LocalModel) -> EmbedderSettings:
    """Names the exact weights, since vectors from two revisions of a model do not compare."""
    exact = {"revision": local.revision} if local.revision else {"model": str(local.folder.resolve())}
    return embedder.model_copy(update=exact)


def write_header(storage: Storage, embedder: EmbedderSettings) -> None:
    storage.write(KEY, msgspec.json.format(msgspec.json.encode(Header(FORMAT, embedder.model_dump()))) + b"\n")
