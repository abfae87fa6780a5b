"""Corpora to ask, and writers that follow a script."""

from pathlib import Path

import pytest

from cluster.placement.hardware import local_cards
from cluster.settings import load_settings
from pipelines.indexing.embed_and_seal import Indexer
from pipelines.job_records.records import JobRecord
from pipelines.storage.storage import Storage
from tests.corpora import add_document, open_writer, read_page

NO_RERANKER = load_settings(overrides={"search": {"reranker": None}})
needs_gpu = pytest.mark.skipif(not local_cards(), reason="there is no GPU")

BELL = "The fog bell was rung by hand because the clockwork had frozen."
BELL_ANSWER = f"the clockwork had frozen\n{BELL}"  # Quoted, to the question why.
ARCHIVE = {
    "lights/log.pdf": [
        f"The wind stood in the north all night. {BELL} The keeper slept at dawn.",
        "The supply boat brought 1,250 gallons of lamp oil on 4 March.",
        "A physician was fetched from the mainland for the assistant's fever.",
    ],
    "lights/repairs.pdf": ["Masons repointed the tower in June.", "A new bell was hung on the gallery."],
    "school/minutes.pdf": ["The governors voted to mend the school roof.", "The school bell is cracked."],
}


def finish(writer, folder: Path, doc_id: str, seal: bool = True) -> None:
    """Embeds what is read, with the corpus's real embedder."""
    indexing, document = Indexer(Storage(folder)), writer.catalogue.documents[doc_id]
    writer.commit(indexing.embed(doc_id, {n: page for n, page in enumerate(document.pages, 1) if page.unembedded}))
    if seal and document.ready_to_seal:
        writer.commit([indexing.seal(document)])


def add_read(writer, name: str, texts: list[str], **described) -> str:
    doc_id = add_document(writer, name, len(texts), **described)
    for page, text in enumerate(texts, 1):
        read_page(writer, doc_id, page, text)
    return doc_id


def make_archive(folder: Path) -> Path:
    with open_writer(folder) as writer:
        for name, texts in ARCHIVE.items():
            finish(writer, folder, add_read(writer, name, texts, fields={"series": name.split("/")[0]}))
    return folder


def record_job(folder: Path, **fields) -> JobRecord:
    job = JobRecord([], **fields)
    job.save(Storage(folder))
    return job


def places(result) -> list[tuple[str, int]]:
    return [(hit.document, hit.page) for hit in result.hits]


class ScriptedWriter:
    """Replies three characters at a time, and then raises `error` if there is one."""

    def __init__(self, reply: str, error: Exception | None = None) -> None:
        self.reply, self.error, self.asked = reply, error, []

    def stream(self, messages):
        self.asked.append(messages)
        yield from (self.reply[start : start + 3] for start in range(0, len(self.reply), 3))
        if self.error:
            raise self.error
