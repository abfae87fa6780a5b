"""Routes that look after a corpus."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Response

from cluster.errors import PeciaError
from pipelines.store.repair.verify import check_corpus
from serve_apps.api.access import ApiState, CorpusAccess, MayWrite, Served
from serve_apps.api.bodies import Body, json_body
from serve_apps.api.openapi import gives, takes
from serve_apps.api.removal import choose, remove
from serve_apps.api.replies import json_reply
from serve_apps.api.restricting import restriction
from serve_apps.api.schemas import Removal, Restriction, Verification

PURGE_WAIT_S = 2  # So long a removal waits for the search cache to be rid of the document's text.

if TYPE_CHECKING:
    from pipelines.corpus import Corpus

router = APIRouter(prefix="/v1/corpora/{name}", tags=["upkeep"])


class Names(Body, frozen=True):
    docs: list[str]


class Closing(Names, frozen=True):
    until: str | None = None
    lift: bool = False


class Check(Body, frozen=True):
    repair: bool = False
    sources: bool = False


@router.delete("/documents/{doc:path}", responses=gives(Removal))
def remove_one(access: MayWrite, service: Served, doc: str) -> Response:
    """Remove a document, given by name, path, identifier or id. No job brings it back."""
    return _removed(access, service, [doc])


@router.post("/remove", responses=gives(Removal), openapi_extra=takes(Names))
def remove_several(
    access: MayWrite, service: Served, body: Annotated[Names, json_body(Names, '{"docs": ["report.pdf"]}')]
) -> Response:
    """Remove all these documents, or none if one is unknown."""
    return _removed(access, service, body.docs)


@router.post("/restrict", responses=gives(Restriction), openapi_extra=takes(Closing))
def restrict(
    access: MayWrite, service: Served, body: Annotated[Closing, json_body(Closing, '{"docs": ["report.pdf"]}')]
) -> Response:
    """Close these documents until a day or for good, or with `lift` open them again."""
    with _in_charge(access, service).catalogue_view.now() as catalogue:
        entries, result = restriction(catalogue, body.docs, body.until, body.lift)
    access.backend.commit(access.name, entries)
    access.corpus.catalogue_view.refresh()  # So that its name leaves the list of jobs at once.
    for one in result.documents:
        access.audit("lift" if body.lift else "restrict", doc_id=one.doc_id, until=one.until and one.until.isoformat())
    return json_reply(result)


@router.post("/verify", responses=gives(Verification), openapi_extra=takes(Check, required=False))
async def verify(access: MayWrite, service: Served, body: Annotated[Check, json_body(Check)]) -> Response:
    """Check that the corpus holds every page once and that its indexes match, and repair what can be derived."""
    commit = partial(access.backend.commit, access.name) if body.repair else None
    found = await service.checks.take(lambda: check_corpus(access.storage, sources=body.sources, commit=commit))
    access.audit("verify", repair=body.repair, damage=len(found))
    return json_reply(Verification.of(found))


def _in_charge(access: CorpusAccess, service: ApiState) -> "Corpus":
    """Where there are no keys, the caller is at the machine, and nobody else could open a file again or remove it."""
    return access.corpus if service.keys else access.corpus.with_restricted()


def _removed(access: CorpusAccess, service: ApiState, names: list[str]) -> Response:
    corpus = _in_charge(access, service)
    with corpus.catalogue_view.now() as catalogue:
        chosen = choose(catalogue, names)
    removal = remove(chosen, access.storage, partial(access.backend.commit, access.name))
    for one in removal.removed:
        access.audit("remove", doc_id=one.doc_id, document=one.document)
    with suppress(PeciaError):  # It is removed all the same, and the next look at the corpus does this again.
        corpus.warm(wait_s=PURGE_WAIT_S)
    return json_reply(removal)
