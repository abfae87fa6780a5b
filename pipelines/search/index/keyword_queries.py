"""A query as tantivy takes it. It is built from terms, so nothing that a person types is taken for syntax."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import tantivy
from tantivy import FieldType, Occur

from pipelines.search.filters import Where
from pipelines.search.index.slips import allows_any_slip, misreadings
from pipelines.search.index.terms import DEFAULT_LANGUAGE, is_stopword, plain, stem
from pipelines.search.query import Query, Term

PAIR_WEIGHT = 0.2  # Of two words that stand side by side, as they do in the question.
SLIP_WEIGHT = 0.4  # Of a word that is spelt nearly like one in the question.
LETTERS_PER_SLIP = 5
PREFIX_SCORE = 5.0  # About that of a fairly rare word.
PIXELS = "pixels"  # The origin of a page that OCR or a model has read.

_LOOKALIKES = {"m": "rn", "d": "cl", "w": "vv", "rn": "m", "cl": "d", "vv": "w"}
_LOOKALIKE = re.compile("|".join(_LOOKALIKES))


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("doc_id", "page_key", "key", "language", "label", "types", "origin"):
        builder.add_text_field(name, stored=name == "key", tokenizer_name="raw", index_option="basic")
    for name in ("words", "stems"):
        builder.add_text_field(name, tokenizer_name="whitespace")
    builder.add_integer_field("page", fast=True)
    builder.add_integer_field("order", fast=True)
    builder.add_float_field("confidence", fast=True)
    builder.add_bytes_field("chunk", stored=True)
    return builder.build()


SCHEMA = _schema()


class Matcher:
    def __init__(self, searcher: tantivy.Searcher) -> None:
        self._searcher = searcher
        # A few words do not show their language, so they are stemmed in each that the pages have.
        counts = dict(searcher.terms_with_prefix("language", "")) or {DEFAULT_LANGUAGE: 0}
        self.languages = sorted(counts, key=lambda language: -counts[language])

    def best(self, query: Query) -> tantivy.Query:
        """Any of the words, also misread. More of them, and in the same order, score higher."""
        telling = self._telling(query.words)
        clauses = [self.any_form(word, slips=True) for word in telling]
        for pair in dict.fromkeys(pairwise(query.words)):
            if all(word in telling for word in pair):
                # Where each character is a term, pairs of them are the nearest thing to words.
                weight = 1.0 if pair in query.joined else PAIR_WEIGHT
                clauses.append(tantivy.Query.boost_query(self._pair(pair), weight))
        clauses += [tantivy.Query.const_score_query(_prefixed(plain(one)), PREFIX_SCORE) for one in query.prefixes]
        return any_of([*clauses, *map(phrase, query.phrases)])

    def every(self, query: Query) -> tantivy.Query:
        """One term of each group, and none that is excluded."""
        groups = [any_of(self._term(term, slips=True) for term in group) for group in self.required(query)]
        return self.but_excluded(query, all_of(groups)) if groups else tantivy.Query.empty_query()

    def required(self, query: Query) -> list[tuple[Term, ...]]:
        """Without stopwords that stand alone, unless there is nothing else."""
        lone = {group for group in query.wanted if len(group) == 1 and group[0].kind == "word"}
        telling = [one for one in query.wanted if not (one in lone and is_stopword(one[0].words[0], self.languages[0]))]
        return telling or list(query.wanted)

    def but_excluded(self, query: Query, wanted: tantivy.Query) -> tantivy.Query:
        banned = [(Occur.MustNot, self._term(term, slips=False)) for term in query.excluded]
        return tantivy.Query.boolean_query([(Occur.Must, wanted), *banned]) if banned else wanted

    def _term(self, term: Term, slips: bool) -> tantivy.Query:
        bare = plain(term.words[0])
        if term.kind != "word":
            return phrase(term.words) if term.kind == "phrase" else _prefixed(bare)
        forms = [self.any_form(term.words[0], slips=False)]
        if slips and (misread := misreadings(bare)):
            slipped = [one_of("words", misread)]
            slipped += [tantivy.Query.fuzzy_term_query(SCHEMA, "words", bare)] if allows_any_slip(bare) else []
            forms.append(all_of([any_of(slipped), one_of("origin", [PIXELS])]))
        return any_of(forms)

    def _telling(self, words: Sequence[str]) -> list[str]:
        # Only the main language's stopwords: German's `die` and `war` matter in a mostly English corpus.
        telling = [word for word in words if not is_stopword(word, self.languages[0])]
        return list(dict.fromkeys(telling or words))

    def any_form(self, word: str, slips: bool) -> tantivy.Query:
        bare = plain(word)
        forms = {("words", bare), *(("stems", stem(word, language)) for language in self.languages)}
        counts = {form: self._searcher.doc_freq(*form) for form in sorted(forms)}
        # Every form counts as rare as the commonest, or else a rare inflection would outweigh the other words.
        rarity = self._rarity(max(counts.values()))
        clauses = [
            tantivy.Query.boost_query(tantivy.Query.term_query(SCHEMA, *form, "freq"), rarity / self._rarity(count))
            for form, count in counts.items()
            if count
        ]
        if slips and bare.isalpha() and len(bare) >= LETTERS_PER_SLIP:
            clauses.append(tantivy.Query.const_score_query(any_of(_misread(bare)), SLIP_WEIGHT * rarity))
        return tantivy.Query.disjunction_max_query(clauses) if clauses else tantivy.Query.empty_query()

    def _pair(self, pair: tuple[str, str]) -> tantivy.Query:
        forms = sorted({tuple(stem(word, language) for word in pair) for language in self.languages})
        return tantivy.Query.disjunction_max_query([tantivy.Query.phrase_query(SCHEMA, "stems", [*f]) for f in forms])

    def _rarity(self, count: int) -> float:
        """BM25's, in which `count` may include deleted pages."""
        return math.log(1 + (max(self._searcher.num_docs - count, 0) + 0.5) / (count + 0.5))


def with_phrases(query: Query) -> tantivy.Query:
    """Of those that OR joins, one will do."""
    groups = ([term.words for term in group] for group in query.wanted)
    return all_of(any_of(map(phrase, group)) for group in groups if all(words in query.phrases for words in group))


def within(where: Where, *more: tantivy.Query) -> tantivy.Query:
    """Adds nothing to a score."""
    clauses = [tantivy.Query.all_query(), *more]
    if where.doc_ids is not None:
        clauses.append(one_of("doc_id", where.doc_ids))
    if where.types:
        clauses.append(one_of("types", where.types))
    if where.pages:
        clauses.append(any_of(between("page", pages[0], pages[-1]) for pages in where.pages))
    if where.min_confidence:
        clauses.append(tantivy.Query.range_query(SCHEMA, "confidence", FieldType.Float, float(where.min_confidence)))
    return tantivy.Query.const_score_query(all_of(clauses), 0.0)


def between(field: str, least: int, most: int | None = None) -> tantivy.Query:
    return tantivy.Query.range_query(SCHEMA, field, FieldType.Integer, least, most)


def one_of(field: str, values: Iterable[str]) -> tantivy.Query:
    return tantivy.Query.term_set_query(SCHEMA, field, list(values))


def any_of(clauses: Iterable[tantivy.Query]) -> tantivy.Query:
    return tantivy.Query.boolean_query([(Occur.Should, clause) for clause in clauses])


def all_of(clauses: Iterable[tantivy.Query]) -> tantivy.Query:
    return tantivy.Query.boolean_query([(Occur.Must, clause) for clause in clauses])


def phrase(words: Sequence[str]) -> tantivy.Query:
    if len(words) == 1:
        return tantivy.Query.term_query(SCHEMA, "words", plain(words[0]), "freq")
    return tantivy.Query.phrase_query(SCHEMA, "words", [plain(word) for word in words])


def _prefixed(start: str) -> tantivy.Query:
    return tantivy.Query.regex_query(SCHEMA, "words", start.replace(".", "[.]") + ".*")


def _misread(word: str) -> Iterator[tantivy.Query]:
    yield tantivy.Query.fuzzy_term_query(SCHEMA, "words", word, distance=min(len(word) // LETTERS_PER_SLIP, 2))
    # One letter taken for two, or two for one, is two edits.
    places = _LOOKALIKE.finditer(word)
    yield one_of("words", {word[: at.start()] + _LOOKALIKES[at[0]] + word[at.end() :] for at in places})
