"""BM25 with tantivy, over chunks and over whole pages: a question's words are often spread down a page."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import tantivy

from pipelines.model.reading import Chunk
from pipelines.search.chunks import searchable_text
from pipelines.search.filters import Where
from pipelines.search.index.keyword_queries import (
    PIXELS,
    SCHEMA,
    Matcher,
    all_of,
    any_of,
    between,
    one_of,
    phrase,
    with_phrases,
    within,
)
from pipelines.search.index.passages import Page, Passage, Place
from pipelines.search.index.terms import DEFAULT_LANGUAGE, plain, stem, words_of
from pipelines.search.query import Query, Term

FOLDERS = ("chunks", "pages", "documents")
WRITER_BYTES = 50_000_000
CHUNKS_PER_NAMED_PAGE = 3
SECTION_PAGES, SECTION_CHUNKS = 3, 20  # How far back a heading is looked for.


class KeywordScores(NamedTuple):
    """Each is best first."""

    chunks: dict[Place, float]
    pages: dict[Page, float]
    required: frozenset[Page] | None  # If phrases narrow the search: the pages that hold them.


class Matches(NamedTuple):
    passages: list[Passage]
    total: int
    last: int | None  # Where to go on from, if there are more.
    terms: Sequence[Term] = ()  # Those that count, and the languages in which they were stemmed.
    languages: Sequence[str] = ()


class _TantivyIndex:
    def __init__(self, folder: Path | None) -> None:
        if folder:
            folder.mkdir(exist_ok=True)
        self._index = tantivy.Index(SCHEMA, str(folder) if folder else None)
        self._index.config_reader("manual")
        self._writer: tantivy.IndexWriter | None = None
        self._dirty = False
        self.searcher = self._index.searcher()

    def writer(self) -> tantivy.IndexWriter:
        self._writer, self._dirty = self._writer or self._index.writer(WRITER_BYTES, num_threads=1), True
        return self._writer

    def commit(self) -> None:
        if self._dirty:
            self.writer().commit()
            self._index.reload()
            self.searcher, self._dirty = self._index.searcher(), False

    def close(self) -> None:
        if writer := self._writer:
            self._writer = None
            writer.wait_merging_threads()

    def best(self, query: tantivy.Query, top: int) -> dict[Place, float]:
        hits = self.searcher.search(query, top, count=False).hits
        # Ties are broken by place, so that results do not depend on the order in which pages were indexed.
        return dict(sorted(((self.place(at), score) for score, at in hits), key=lambda hit: (-hit[1], hit[0])))

    def place(self, address: tantivy.DocAddress) -> Place:
        doc_id, page, position = self.searcher.doc(address)["key"][0].split("/")
        return Place(doc_id, int(page), int(position))


class KeywordIndex:
    """In memory if it has no folder. Changes are searched from the next `commit` on."""

    def __init__(self, folder: Path | None = None) -> None:
        self._tables = [_TantivyIndex(folder and folder / name) for name in FOLDERS]
        self._chunks, self._pages, self._documents = self._tables

    @property
    def document_count(self) -> int:
        return self._documents.searcher.num_docs

    def set_description(self, doc_id: str, text: str) -> None:
        self._documents.writer().delete_documents_by_term("doc_id", doc_id)
        entry = _entry(Place(doc_id, 1, 0), [_terms(text, None)], Chunk(1, text, "", ()), (), 1.0, False)
        self._documents.writer().add_document(entry)

    def set_page(
        self, doc_id: str, page: int, chunks: Sequence[Chunk], confidence: float, pixels: bool = False
    ) -> None:
        for table in (self._chunks, self._pages):
            table.writer().delete_documents_by_term("page_key", _key((doc_id, page)))
        bodies = [_terms(chunk.text, chunk.language) for chunk in chunks]
        for position, (chunk, body) in enumerate(zip(chunks, bodies, strict=True)):
            titles = _terms(searchable_text(chunk).removesuffix(chunk.text), chunk.language)
            entry = _entry(Place(doc_id, page, position), [titles, body], chunk, chunk.types, confidence, pixels)
            entry.add_bytes("chunk", msgspec.msgpack.encode(chunk))
            self._chunks.writer().add_document(entry)
        if chunks:
            types = {kind for one in chunks for kind in one.types}
            self._pages.writer().add_document(
                _entry(Place(doc_id, page, 0), bodies, chunks[0], types, confidence, pixels)
            )

    def drop(self, doc_id: str) -> None:
        for table in self._tables:
            table.writer().delete_documents_by_term("doc_id", doc_id)

    def commit(self) -> None:
        for table in self._tables:
            table.commit()

    def close(self) -> None:
        """Waits until tantivy has merged its segments."""
        for table in self._tables:
            table.close()

    def search(self, query: Query, where: Where, top: int) -> KeywordScores:
        by_page, by_chunk = (Matcher(table.searcher).best(query) for table in (self._pages, self._chunks))
        by_page = Matcher(self._pages.searcher).but_excluded(query, by_page)
        # In a question, quotes also mark titles and examples. So they bind only if they hold several words, and some
        # page has those.
        binding = query._replace(phrases=tuple(one for one in query.phrases if len(one) > 1 or query.only_phrases))
        pages = self._pages.best(all_of([by_page, within(where, with_phrases(binding))]), top)
        required = frozenset(place[:2] for place in pages) if pages or query.only_phrases else None
        if required is None:
            pages, limits = self._pages.best(all_of([by_page, within(where)]), top), within(where)
        else:
            limits = within(where, one_of("page_key", map(_key, required)))
        chunks = self._chunks.best(all_of([by_chunk, limits]), top)
        return KeywordScores(chunks, {place[:2]: score for place, score in pages.items()}, required)

    def on_pages(self, query: Query, where: Where, pages: Iterable[int]) -> list[Place]:
        """The best chunks of the pages with these numbers, in the file or in print, whether or not they match."""
        anything = any_of([Matcher(self._chunks.searcher).best(query), within(Where())])
        named = (limit for page in pages for limit in (between("page", page, page), one_of("label", [str(page)])))
        found = (self._chunks.best(all_of([anything, within(where, one)]), CHUNKS_PER_NAMED_PAGE) for one in named)
        return [place for places in found for place in places]

    def allowed(self, query: Query, pages: Collection[Page]) -> set[Page]:
        """Those that have nothing which the query excludes."""
        wanted = Matcher(self._pages.searcher).but_excluded(query, one_of("page_key", map(_key, pages)))
        return {place[:2] for place in self._pages.best(wanted, len(pages))} if pages else set()

    def called(self, words: Sequence[str], where: Where, top: int) -> list[str]:
        """The documents whose description has these words, side by side or run together."""
        return self._doc_ids(self._documents, any_of([phrase(words), phrase(["".join(words)])]), where, top)

    def described_by(self, query: Query, where: Where, top: int) -> list[str]:
        return self._doc_ids(self._documents, Matcher(self._documents.searcher).every(query), where, top)

    def description_scores(self, query: Query, doc_ids: frozenset[str], top: int) -> dict[str, float]:
        """Of these documents, the best few, whether or not they match."""
        anything = any_of([Matcher(self._documents.searcher).best(query), within(Where())])
        found = self._documents.best(all_of([anything, within(Where(doc_ids))]), top)
        return {place.doc_id: score for place, score in found.items()}

    def opening_with(self, words: Sequence[str], where: Where, top: int) -> list[str]:
        """The documents that have these words on their first page."""
        return self._doc_ids(self._pages, all_of([phrase(words), between("page", 1, 1)]), where, top)

    def lacking(self, words: Iterable[str], doc_id: str, pages: Collection[int] = ()) -> set[str]:
        """Those that a document has in no form, in its description or on its pages: these, or else any."""
        tables = [(table, Matcher(table.searcher)) for table in (self._pages, self._documents)]
        # A description counts as page 1.
        own = one_of("page_key", [_key((doc_id, page)) for page in pages]) if pages else one_of("doc_id", [doc_id])

        def has(word: str) -> bool:
            forms = ((table, of.any_form(word, slips)) for slips in (False, True) for table, of in tables)
            return any(table.searcher.search(all_of([form, own]), 1, False).hits for table, form in forms)

        return {word for word in words if not has(word)}

    def section_before(self, place: Place) -> str:
        """The heading under which the pages just before this one end."""
        earlier = all_of(
            [one_of("doc_id", [place.doc_id]), between("page", place.page - SECTION_PAGES, place.page - 1)]
        )
        hits = self._chunks.searcher.search(earlier, SECTION_CHUNKS, False, "order").hits
        chunks = (self._chunks.searcher.doc(address)["chunk"][0] for _, address in hits)
        return next(filter(None, (msgspec.msgpack.decode(chunk, type=Chunk).section for chunk in chunks)), "")

    def _doc_ids(self, table: _TantivyIndex, query: tantivy.Query, where: Where, top: int) -> list[str]:
        return [place.doc_id for place in table.best(all_of([query, within(Where(where.doc_ids))]), top)]

    def every_match(self, query: Query, where: Where, top: int, after: int | None) -> Matches:
        """The pages that hold the whole query, each as its first chunk. Where types are given, the chunks that do."""
        table = self._chunks if where.types else self._pages
        matcher = Matcher(table.searcher)
        wanted = all_of([matcher.every(query), within(where)])
        rest = wanted if after is None else all_of([wanted, between("order", after + 1)])
        hits = table.searcher.search(rest, top + 1, order_by_field="order", order=tantivy.Order.Asc).hits
        passages = [*self.passages([table.place(address) for _, address in hits[:top]]).values()]
        counted: Any = table.searcher.search(wanted, 1)
        terms = [term for group in matcher.required(query) for term in group]
        return Matches(passages, counted.count, hits[top - 1][0] if hits[top:] else None, terms, matcher.languages)

    def passages(self, places: Sequence[Place]) -> dict[Place, Passage]:
        searcher = self._chunks.searcher
        hits = searcher.search(one_of("key", map(_key, places)), len(places), count=False).hits if places else []
        stored = {entry["key"][0]: entry["chunk"][0] for entry in (searcher.doc(address) for _, address in hits)}
        return {
            place: Passage(place.doc_id, msgspec.msgpack.decode(stored[_key(place)], type=Chunk))
            for place in places
            if _key(place) in stored
        }


class _Terms(NamedTuple):
    words: str
    stems: str


def _terms(text: str, language: str | None) -> _Terms:
    language, pieces = language or DEFAULT_LANGUAGE, text.split()
    terms = list(map(_terms_of_piece, pieces, repeat(language)))
    # "Break-water" may be one word that a line's end broke, so it is also found as that. Last, to part no neighbours.
    solid = [_terms_of_piece(piece.replace("-", ""), language).stems for piece in pieces if _is_compound(piece)]
    return _Terms(" ".join([words for words, _ in terms]), " ".join([stems for _, stems in terms] + solid))


def _is_compound(piece: str) -> bool:
    head, hyphen, tail = piece.partition("-")
    return bool(hyphen) and head[-1:].isalpha() and tail[:1].isalpha() and "-" not in tail


@lru_cache(maxsize=1 << 17)
def _terms_of_piece(piece: str, language: str) -> _Terms:
    """No term spans a space, and most of what stands between two has been seen before."""
    words = words_of(piece)
    return _Terms(" ".join(map(plain, words)), " ".join(stem(word, language) for word in words))


def _entry(
    place: Place, parts: Sequence[_Terms], chunk: Chunk, types: Iterable[str], confidence: float, pixels: bool
) -> tantivy.Document:
    entry = tantivy.Document(
        doc_id=place.doc_id,
        page_key=_key(place[:2]),
        key=_key(place),
        language=chunk.language or DEFAULT_LANGUAGE,
        label=chunk.label or "",
        types=list(types),
        origin=[PIXELS] if pixels else [],
        words=" ".join(part.words for part in parts),
        stems=" ".join(part.stems for part in parts),
    )
    entry.add_integer("page", place.page)
    entry.add_integer("order", _order(place))
    entry.add_float("confidence", confidence)
    return entry


def _key(parts: Page | Place) -> str:
    return "/".join(map(str, parts))


def _order(place: Place) -> int:
    """By document, page and position. Pages that arrive later do not shift it, so it serves as a cursor."""
    return (int(place.doc_id[:9], 16) >> 1 << 28) + (place.page << 10) + place.position
