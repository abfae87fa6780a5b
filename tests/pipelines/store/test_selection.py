from pipelines.readers.text import MODEL, REVISION
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.selection import Selection, select
from tests.corpora import add_document, open_writer, read_page


def test_outdated_pages_are_those_in_which_an_earlier_text_reader_had_a_part(tmp_path):
    readers = [
        (MODEL, "1"),
        (MODEL, REVISION),
        (f"{MODEL}+ocr", "1+abc"),
        (f"{MODEL}+ocr", f"{REVISION}+abc"),
        ("ocr", "1"),
    ]
    with open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "a.pdf", len(readers))
        for page, (model, revision) in enumerate(readers, 1):
            read_page(writer, doc_id, page, "Coal.", model=model, revision=revision)
        chosen = select(writer.catalogue, Contents(Storage(tmp_path)), Selection(older_than=(MODEL, REVISION)))
        assert [reading.page for _, reading in chosen] == [1, 3]
