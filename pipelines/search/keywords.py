"""BM25 over chunks, with tantivy."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import tantivy

from pipelines.reading import Chunk
from pipelines.search.chunks import searchable_text
from pipelines.search.terms import terms_of


class Passage(NamedTuple):
    doc_id: str
    chunk: Chunk


class KeywordIndex:
    def __init__(self) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("page", tokenizer_name="raw")
        builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
        builder.add_bytes_field("passage", stored=True)
        self._schema = builder.build()
        self._index = tantivy.Index(self._schema)
        self._index.config_reader("manual")
        self._writer = self._index.writer(heap_size=16_000_000, num_threads=1)
        self._dirty = False

    def set_page(self, doc_id: str, page: int, chunks: Sequence[Chunk]) -> None:
        key = f"{doc_id}/{page}"
        self._writer.delete_documents_by_term("page", key)
        for chunk in chunks:
            terms, passage = " ".join(terms_of(searchable_text(chunk))), msgspec.msgpack.encode((doc_id, chunk))
            self._writer.add_document(tantivy.Document(page=key, terms=terms, passage=passage))
        self._dirty = True

    def search(self, question: str, top: int) -> list[Passage]:
        if self._dirty:
            self._writer.commit()
            self._index.reload()
            self._dirty = False
        # Built from terms, so that nothing in a question is taken for query syntax.
        terms = [tantivy.Query.term_query(self._schema, "terms", term, "freq") for term in set(terms_of(question))]
        searcher = self._index.searcher()
        hits = searcher.search(tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms]), top).hits
        return [msgspec.msgpack.decode(searcher.doc(address)["passage"][0], type=Passage) for _, address in hits]
