from typing import get_args

import pandas as pd
import pytest

from pipelines.corpus import Corpus
from pipelines.job_records.records import load_job
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.events import Event
from pipelines.store.repair.verify import check_corpus
from pipelines.store.state import DocumentState, PageState, SourceState
from pipelines.store.writer import Writer
from tests.released import PAUSED_JOB, copy_of_format_1
from tests.running import committed, pages_of


def test_it_opens_whole_with_nothing_to_recover(tmp_path):
    storage = Storage(folder := copy_of_format_1(tmp_path / "corpus", tmp_path))
    with Writer(storage) as writer:
        assert writer.recovered == []
        documents = {document.title: document for document in writer.catalogue.documents.values()}
    assert check_corpus(storage) == []
    assert {
        name: (one.sealed, one.removed, [p.due or p.lane for p in one.pages]) for name, one in documents.items()
    } == {
        "report-1911.pdf": (True, False, ["text", "text"]),
        "keepers-log.pdf": (True, False, ["ocr"]),
        "bylaws.pdf": (True, True, []),
        "coal.pdf": (False, False, ["text", "text", "standard", "standard"]),
    }
    assert [page.corrected for page in documents["report-1911.pdf"].pages] == [True, False]
    assert load_job(storage, PAUSED_JOB).state == "paused"
    assert "140 feet" in " ".join(pd.read_parquet(folder / "history").text)
    by_ocr = documents["keepers-log.pdf"]
    assert Contents(storage).reading(by_ocr.doc_id, 1, *by_ocr.pages[0].ocr_reading).content.blocks[0].lines

    corpus = Corpus(folder)
    found = {words: corpus.search_all(f'"{words}"').total for words in ("146 feet", "140 feet", "fog bell", "ballast")}
    assert found == {"146 feet": 1, "140 feet": 0, "fog bell": 1, "ballast": 0}
    assert corpus.search_all('"coal ledger"').total == 2


@pytest.mark.ray
def test_its_paused_job_resumes_and_reads_nothing_again(service):
    folder = service.folder / "released"
    before = committed(folder)
    service.control(PAUSED_JOB, "resume")
    assert service.finished(PAUSED_JOB)["state"] == "done"
    assert before.items() < committed(folder).items()
    assert sorted(pages_of(folder).lane) == ["ocr", "standard", "standard", "text", "text", "text", "text"]
    assert check_corpus(Storage(folder)) == []


def test_stored_names_and_positions_stay():
    """An event's tag comes from its class's name, and a snapshot holds fields by position. More may follow these."""
    tags = "listed unlisted unreadable opened routed attempted read tried embedded unembedded lost sealed removed"
    assert {event.__struct_config__.tag for event in get_args(Event)} >= set(tags.split())
    positions = {
        PageState: "route due reading status lane tried confidence low corrected error_code attempts embedded segment "
        "chunk_segment earlier_ocr",
        SourceState: "source doc_id error error_code",
        DocumentState: "inspection pages sources superseded version sealed_version removed",
    }
    for kind, fields in positions.items():
        assert list(kind.__struct_fields__[: len(fields.split())]) == fields.split()
