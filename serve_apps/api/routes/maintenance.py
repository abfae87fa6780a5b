"""Routes that look after a corpus."""

from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from cluster.errors import PeciaError
from pipelines.store.repair.verify import check_corpus
from serve_apps.api.access import CorpusAccess, MayWrite, Served
from serve_apps.api.removal import choose, remove
from serve_apps.api.replies import described, json_reply
from serve_apps.api.schemas import Removal, Verification

PURGE_WAIT_S = 2  # So long a removal waits for the search cache to be rid of the document's text.

router = APIRouter(prefix="/v1/corpora/{name}", tags=["upkeep"])


class Names(BaseModel):
    model_config = ConfigDict(extra="forbid")

    docs: list[str]


class Check(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repair: bool = False
    sources: bool = False


@router.delete("/documents/{doc:path}", responses=described(Removal))
def remove_one(access: MayWrite, doc: str) -> Response:
    """Remove a document, given by name, path, identifier or id. No job brings it back."""
    return _removed(access, [doc])


@router.post("/remove", responses=described(Removal))
def remove_several(access: MayWrite, body: Names) -> Response:
    """Remove all these documents, or none if one is unknown."""
    return _removed(access, body.docs)


@router.post("/verify", responses=described(Verification))
async def verify(access: MayWrite, service: Served, body: Check | None = None) -> Response:
    """Check that the corpus holds every page once and that its indexes match, and repair what can be derived."""
    body = body or Check()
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
