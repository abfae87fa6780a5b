import json

import pytest

from pipelines.corpus import Corpus
from pipelines.review.corrections import Edit, correction_entry
from tests.corpora import open_writer
from tests.reviewing import add_file
from tests.running import ledger, pecia, write_pdf, write_settings


@pytest.mark.ray
def test_eval_reads_only_the_checked_pages_and_scores_them_against_the_corrections(tmp_path):
    folder = tmp_path / "corpus"
    with open_writer(folder) as writer:
        log = add_file(writer, write_pdf(tmp_path / "log.pdf", [*ledger(3), "Coal and timber were sold."]))
        moved = add_file(writer, write_pdf(tmp_path / "moved.pdf", ledger(1)))
        assert "no checked page" in pecia("eval", "--corpus", folder).stderr
        for doc_id, page, edits in (
            (log, 2, None),
            (log, 4, [Edit(0, text="Coal and salt were landed.")]),
            (moved, 1, None),
        ):
            seen = writer.catalogue.documents[doc_id].pages[page - 1].reading
            writer.commit([correction_entry(Corpus(folder), doc_id, page, seen, edits, "ann")])
    (tmp_path / "moved.pdf").unlink()
    done = pecia("eval", "--corpus", folder, "--lanes", "text", "--config", write_settings(tmp_path), "--json")
    assert done.returncode == 0, done.stderr
    assert [(one["page"], one["scores"]["words"]) for one in json.loads(done.stdout)["files"]] == [(4, 0.6), (2, 1)]
    assert "has moved or changed: moved.pdf" in done.stderr and "(2 text, 2 blank)" in done.stderr
