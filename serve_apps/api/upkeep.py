"""Routes that look after a corpus."""

from functools import partial

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from pipelines.store.verify import check_corpus
from serve_apps.api.access import Grant, MayWrite, Served
from serve_apps.api.removal import choose, remove
from serve_apps.api.replies import described, json_reply
from serve_apps.api.shapes import Removal, Verification

router = APIRouter(prefix="/v1/corpora/{name}", tags=["upkeep"])


class Names(BaseModel):
    model_config = ConfigDict(extra="forbid")

    docs: list[str]


class Check(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repair: bool = False
    sources: bool = False


@router.delete("/documents/{doc:path}", responses=described(Removal))
def remove_one(grant: MayWrite, doc: str) -> Response:
    """Remove a document, given by name, path, identifier or id. No job brings it back."""
    return _removed(grant, [doc])


@router.post("/remove", responses=described(Removal))
def remove_several(grant: MayWrite, body: Names) -> Response:
    """Remove all these documents, or none if one is unknown."""
    return _removed(grant, body.docs)


@router.post("/verify", responses=described(Verification))
async def verify(grant: MayWrite, service: Served, body: Check | None = None) -> Response:
    """Check that the corpus holds every page once and that its indexes match, and repair what can be derived."""
    body = body or Check()
    commit = partial(grant.backend.commit, grant.name) if body.repair else None
    found = await service.checks.take(lambda: check_corpus(grant.storage, sources=body.sources, commit=commit))
    grant.audit("verify", repair=body.repair, damage=len(found))
    return json_reply(Verification.of(found))


def _removed(grant: Grant, names: list[str]) -> Response:
    with grant.backend.corpus(grant.name).watch.now() as catalogue:
        chosen = choose(catalogue, names)
    removal = remove(chosen, grant.storage, partial(grant.backend.commit, grant.name))
    for one in removal.removed:
        grant.audit("remove", doc_id=one.doc_id, document=one.document)
    return json_reply(removal)
