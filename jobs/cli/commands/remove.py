"""`pecia remove`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cluster.errors import PeciaError
from jobs.cli.commands import options, service_options
from jobs.cli.commands.options import print_json, terminal

if TYPE_CHECKING:
    from pipelines.storage.storage import Storage
    from pipelines.store.writer import Writer
    from serve_apps.api.schemas import Removal


def remove(
    docs: Annotated[list[str], Argument(metavar="DOC...", help="Documents, by name, path, identifier or id.")],
    corpus: service_options.FolderOrName = None,
    url: service_options.OtherUrl = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first. Only a terminal is asked.")] = False,
    as_json: options.Json = False,
) -> None:
    """Delete documents from a corpus's results and indexes, for good: no later job brings them back.

    If one is unknown, none is removed. An upload is deleted with its document; any other source is left alone.
    """
    from jobs.cli.output.terminal import printable
    from jobs.client.discovery import Served, place_of, serving

    docs = [options.document_name(doc) for doc in docs]
    if not (yes or as_json) and sys.stdin.isatty() and sys.stdout.isatty():
        question = f"Remove {printable(', '.join(docs))} for good, with any corrections and earlier versions?"
        if not typer.confirm(question):
            raise PeciaError("nothing was removed")
    place = place_of(url, corpus)
    place = place if isinstance(place, Served) else serving(place) or place
    removal = place.client.remove(place.name, docs) if isinstance(place, Served) else _remove_here(place, docs)
    if as_json:
        print_json(removal)
        return
    for one in removal.removed:
        terminal().out.print(f"Removed {printable(one.document)} ({one.doc_id[:12]}).")


def writer_of(storage: "Storage") -> "Writer":
    """For a change that is made with no service."""
    from jobs.client.discovery import SERVICE_FILE
    from pipelines.storage.errors import StoreError
    from pipelines.storage.header import corpus_embedder
    from pipelines.store.writer import Writer

    corpus_embedder(storage)  # Before the lock, which would leave a file in a folder that is no corpus.
    try:
        return Writer(storage, options.settings_from(None).reading.low_confidence)
    except StoreError as error:
        if not storage.exists(SERVICE_FILE):
            raise
        raise StoreError(f"{error}. To go through its service, set PECIA_URL and PECIA_KEY") from error


def _remove_here(storage: "Storage", docs: list[str]) -> "Removal":
    from pipelines.store.contents import Contents
    from pipelines.store.sealing import seal
    from serve_apps.api import removal

    with writer_of(storage) as writer:  # Closing it deletes the journal's copies too.
        done = removal.remove(removal.choose(writer.catalogue, docs), storage, writer.commit)
        # With those of an earlier call that was killed at this point.
        unsealed = [one for one in writer.catalogue.documents.values() if one.removed and not one.sealed]
        writer.commit([seal(Contents(storage), document, dimension=0) for document in unsealed])
    return done
