"""Routes that look after a corpus."""

from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Response

from cluster.errors import PeciaError
from pipelines.store.repair.verify import check_corpus
from serve_apps.api.access import CorpusAccess, MayWrite, Served
from serve_apps.api.bodies import Body, json_body
from serve_apps.api.openapi import gives, takes
from serve_apps.api.removal import choose, remove
from serve_apps.api.replies import json_reply
from serve_apps.api.schemas import Removal, Verification

PURGE_WAIT_S = 2  # So long a removal waits for the search cache to be rid of the document's text.

router = APIRouter(prefix="/v1/corpora/{name}", tags=["upkeep"])


class Names(Body, frozen=True):
    docs: list[str]


class Check(Body, frozen=True):
    repair: bool = False
    sources: bool = False


@router.delete("/documents/{doc:path}", responses=gives(Removal))
def remove_one(access: MayWrite, doc: str) -> Response:
    """Remove a document, given by name, path, identifier or id. No job brings it back."""
    return _removed(access, [doc])


@router.post("/remove", responses=gives(Removal), openapi_extra=takes(Names))
def remove_several(access: MayWrite, body: Annotated[Names, json_body(Names, '{"docs": ["report.pdf"]}')]) -> Response:
    """Remove all these documents, or none if one is unknown."""
    return _removed(access, body.docs)


@router.post("/verify", responses=gives(Verification), openapi_extra=takes(Check, required=False))
async def verify(access: MayWrite, service: Served, body: Annotated[Check, json_body(Check)]) -> Response:
    """Check that the corpus holds every page once and that its indexes match, and repair what can be derived."""
    commit = partial(access.backend.commit, access.name) if body.repair else None
    found = await service.checks.take(lambda: check_corpus(access.storage, sources=body.sources, commit=commit))
    access.audit("verify", repair=body.repair, damage=len(found))
    return json_reply(Verification.of(found))


def _removed(access: CorpusAccess, names: list[str]) -> Response:
    corpus = access.backend.corpus(access.name)
    with corpus.catalogue_view.now() as catalogue:
        chosen = choose(catalogue, names)
    removal = remove(chosen, access.storage, partial(access.backend.commit, access.name))
    for one in removal.removed:
        access.audit("remove", doc_id=one.doc_id, document=one.document)
    with suppress(PeciaError):  # It is removed all the same, and the next look at the corpus does this again.
        corpus.warm(wait_s=PURGE_WAIT_S)
    return json_reply(removal)
