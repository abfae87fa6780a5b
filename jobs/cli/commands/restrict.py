"""`pecia restrict`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from jobs.cli.commands import options, service_options
from jobs.cli.commands.options import print_json, terminal

if TYPE_CHECKING:
    from pipelines.storage.storage import Storage
    from serve_apps.api.schemas import Restriction


def restrict(
    docs: Annotated[list[str], Argument(metavar="DOC...", help="Documents, by name, path, identifier or id.")],
    corpus: service_options.FolderOrName = None,
    url: service_options.OtherUrl = None,
    until: Annotated[str | None, Option(metavar="DATE", help="The last closed day or year. Default: for good.")] = None,
    lift: Annotated[bool, Option("--lift", help="Open them again, unless the catalogue closes them.")] = False,
    as_json: options.Json = False,
) -> None:
    """Close documents: keep them out of every search, answer, count, image and export."""
    from jobs.cli.output.terminal import printable
    from jobs.client.discovery import Served, place_of, serving
    from pipelines.model.restrictions import FOR_GOOD

    docs = [options.document_name(doc) for doc in docs]
    place = place_of(url, corpus)
    place = place if isinstance(place, Served) else serving(place) or place
    if isinstance(place, Served):
        result = place.client.restrict(place.name, docs, until, lift=lift)
    else:
        result = _restrict_here(place, docs, until, lift)
    if as_json:
        print_json(result)
        return
    for one in result.documents:
        state = "open"
        if one.until:
            state = "closed for good" if one.until == FOR_GOOD else f"closed until the end of {one.until}"
        why = ", by the catalogue" if lift and one.until else ""
        terminal().out.print(f"{printable(one.document)} is {state}{why}.")


def _restrict_here(storage: "Storage", docs: list[str], until: str | None, lift: bool) -> "Restriction":
    from jobs.cli.commands.remove import writer_of
    from pipelines.store.contents import Contents
    from pipelines.store.sealing import seal
    from serve_apps.api.restricting import restriction

    with writer_of(storage) as writer:
        entries, result = restriction(writer.catalogue, docs, until, lift)
        writer.commit(entries)
        documents = [writer.catalogue.documents[one.doc_id] for one in result.documents]
        # Their rows, by which a restriction outlives the journal. Unsealed pages are a job's to seal.
        writer.commit(
            [seal(Contents(storage), one, dimension=0) for one in documents if one.ready_to_seal and not one.segments()]
        )
    return result
