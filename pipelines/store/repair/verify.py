"""Checks a corpus's journal and sealed files against each other, and mends what can be mended."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import DamagedError, Storage
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Lost, Unembedded, read_entry
from pipelines.store.follower import Follower
from pipelines.store.journal import CURE
from pipelines.store.repair.quarantine import set_aside
from pipelines.store.repair.recovery import checked_follower
from pipelines.store.repair.source_checksums import source_problems
from pipelines.store.sealing import erase, write_row
from pipelines.store.state import SEALED, DocumentState
from pipelines.store.tables import schemas
from pipelines.store.tables.faiss_index import VectorIndex
from pipelines.store.tables.keys import document_keys, index_key, table_key
from pipelines.store.tables.rows import reading_id, reading_of

UNREADABLE = "is missing or damaged"

Commit = Callable[[Sequence[Entry]], object]


class Damage(Struct, frozen=True):
    document: str  # Empty for the journal.
    file: str
    problem: str
    repaired: bool = False
    remedy: str | None = None  # What a repair did, or would do.


class _Defect(NamedTuple):
    file: str
    problem: str
    remedy: str
    mend: Callable[[], Sequence[Entry] | None]  # Returns what is to be committed.


def check_corpus(storage: Storage, *, sources: bool = False, commit: Commit | None = None) -> list[Damage]:
    """A job may be running. With the writer's `commit` it repairs; whoever has that then embeds and seals."""
    try:
        follower = checked_follower(storage)
    except DamagedError as error:
        return [Damage("", error.key, error.problem, remedy=CURE)]
    checker, found = _Checker(storage), []
    for doc_id in list(follower.catalogue.documents):
        document, findings = _steady_findings(follower, checker, doc_id)
        # Together, or a running job might embed pages that are about to be declared lost.
        if commit and (entries := [entry for finding in findings for entry in finding.mend() or ()]):
            commit(entries)
        found += [Damage(document.title, one.file, one.problem, commit is not None, one.remedy) for one in findings]
        if sources and document.current:
            found += [Damage(document.title, *problem) for problem in source_problems(document)]
    return found


def _steady_findings(follower: Follower, checker: "_Checker", doc_id: str) -> tuple[DocumentState, list[_Defect]]:
    """Sealing follows an event. So if the journal has none for the document afterwards, its files were at rest."""
    while True:
        document = replace(follower.catalogue.documents[doc_id])
        if findings := list(checker.findings(document)):
            follower.refresh()
            now = follower.catalogue.documents[doc_id]
            if (now.version, now.sealed) != (document.version, document.sealed):
                continue
        return document, findings


class _Checker:
    def __init__(self, storage: Storage) -> None:
        self._storage, self._contents = storage, Contents(storage)

    def findings(self, document: DocumentState) -> Iterator[_Defect]:
        """Of one that is not sealed, only in the files that sealing it will have to read."""
        storage, doc_id = self._storage, document.doc_id
        if document.removed:
            left = filter(storage.exists, document_keys(doc_id) if document.sealed else ())
            yield from (
                _Defect(key, "is of a removed document", "deleted", partial(erase, storage, doc_id)) for key in left
            )
            return
        if document.shelved:  # Nothing is searched in it.
            return
        if storage.exists(key := table_key("history", doc_id)) and self._column("history", doc_id, "page") is None:
            yield _Defect(
                key, "is damaged", "set aside; its earlier readings are lost", partial(set_aside, storage, key)
            )
        if document.sealed and self._column("documents", doc_id, "doc_id") != [doc_id]:
            yield _Defect(table_key("documents", doc_id), UNREADABLE, "rebuilt", partial(write_row, storage, document))
        if document.pages:
            yield from self._check_chunks(document)
            yield from self._check_pages(document)

    def _column(self, table: str, doc_id: str, column: str) -> list[str] | None:
        with suppress(OutdatedError):
            return [value for part in self._contents.row_groups(table, doc_id) for value in part[column].to_pylist()]
        return None

    def _check_pages(self, document: DocumentState) -> Iterator[_Defect]:
        key, found = table_key("pages", document.doc_id), self._column("pages", document.doc_id, "reading_id")
        sealed = {n: page.reading for n, page in enumerate(document.pages) if page.status and page.segment == SEALED}
        if found is None:
            lost, whole = list(sealed.values()), True
            if not (lost or self._storage.exists(key)):
                return
        else:
            whole = document.sealed and len(found) > len(document.pages)
            lost = [one for n, one in sealed.items() if whole or found[n : n + 1] != [reading_id(one)]]
            if not lost:
                return
        problem = UNREADABLE if found is None else "does not hold each page's current reading once"
        remedy = f"{len(lost)} of its pages are read again by the next job on it, or taken from the history"
        yield _Defect(key, problem, remedy, partial(self._lose_pages, document, lost, whole))

    def _lose_pages(self, document: DocumentState, lost: Sequence[int], whole: bool) -> list[Entry]:
        """The history has corrections and vision models' readings in full."""
        doc_id, wanted = document.doc_id, set(map(reading_id, lost))
        entries = [Entry(Lost(doc_id, tuple(lost)))]
        with suppress(OutdatedError):
            for part in self._contents.row_groups("history", doc_id):
                for one in (reading_of(row) for row in part.to_pylist() if row["reading_id"] in wanted):
                    entries.append(read_entry(doc_id, one, replaces=0, low=document.pages[one.page - 1].low))
        if whole:
            set_aside(self._storage, table_key("pages", doc_id))
        return entries

    def _check_chunks(self, document: DocumentState) -> Iterator[_Defect]:
        doc_id, key = document.doc_id, index_key(document.doc_id)
        if not (document.sealed or any(page.embedded and page.chunk_segment == SEALED for page in document.pages)):
            return
        readings, vectors = set(), []
        try:
            for part in self._contents.row_groups("chunks", doc_id):
                readings |= set(part["reading_id"].to_pylist())
                vectors += [vector.tobytes() for vector in part["vector"].to_numpy()]
            sound = not document.sealed or readings <= {reading_id(page.reading) for page in document.pages}
        except OutdatedError:
            sound = False
        if not sound:
            mend = partial(self._lose_chunks, document)
            yield _Defect(table_key("chunks", doc_id), UNREADABLE, "its pages are embedded again", mend)
        elif document.sealed and not self._index_holds(key, vectors):
            problem = "is missing, or does not match the document's chunks"
            yield _Defect(key, problem, "rebuilt", partial(self._write_index, key, vectors))

    def _lose_chunks(self, document: DocumentState) -> list[Entry]:
        doc_id = document.doc_id
        set_aside(self._storage, table_key("chunks", doc_id))
        if not any(page.embedded for page in document.pages):  # Then nothing would seal it again.
            with schemas.table_writer(self._storage, "chunks", doc_id) as writer:
                writer.write_table(schemas.CHUNKS.empty_table())
            self._write_index(index_key(doc_id), [])
        return [Entry(Unembedded(doc_id))]

    def _index_holds(self, key: str, vectors: Sequence[bytes]) -> bool:
        with suppress(FileNotFoundError, ValueError):
            data = self._storage.read(key)
            return data == self._index(vectors).to_bytes() if vectors else not len(VectorIndex.from_bytes(data))
        return False

    def _write_index(self, key: str, vectors: Sequence[bytes]) -> None:
        self._storage.write(key, self._index(vectors).to_bytes())

    def _index(self, vectors: Sequence[bytes]) -> VectorIndex:
        index = VectorIndex(len(vectors[0]) // 4 if vectors else self._dimension)
        index.add(vectors)
        return index

    @cached_property
    def _dimension(self) -> int:
        """For an index with no vectors: that of any other."""
        for name in self._storage.names("indexes"):
            with suppress(FileNotFoundError, ValueError):
                return VectorIndex.from_bytes(self._storage.read(f"indexes/{name}")).dimension
        return 1
