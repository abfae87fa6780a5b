"""Cross-encoders, which read a question and a passage together."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property

from cluster.errors import PeciaError
from cluster.settings import SearchSettings
from pipelines.checks.language import likely_languages
from pipelines.search.index.terms import is_stopword, words_of
from pipelines.search.models.loading import load_network

# A question that follows a job meets the same passages again and again.
REMEMBERED_PAIRS = 4096

Text = tuple[str, str | None]  # With its language, if that is known.


class Reranker:
    def __init__(self, model: str, use_gpu: bool = False, threads: int = 1) -> None:
        self._network = load_network("reranker", model, None, use_gpu, threads)
        self._known: OrderedDict[tuple[str, str], float] = OrderedDict()
        self._lock = threading.Lock()

    def logits(self, question: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log odds that it answers the question."""
        pairs = [(question, text) for text in texts]
        with self._lock:
            found = {pair: self._known[pair] for pair in pairs if pair in self._known}
        if fresh := [pair for pair in dict.fromkeys(pairs) if pair not in found]:
            found.update(zip(fresh, self._network.run(fresh)[:, -1].tolist(), strict=True))
        with self._lock:
            self._known.update(found)
            while len(self._known) > REMEMBERED_PAIRS:
                self._known.popitem(last=False)
        return [found[pair] for pair in pairs]


class Rerankers:
    """One for English, and one of twice the cost for the rest. Each is loaded when first needed."""

    def __init__(self, settings: SearchSettings, use_gpu: bool, threads: int) -> None:
        self._settings, self._options = settings, (use_gpu, threads)

    def logits(self, question: str, texts: Sequence[Text]) -> list[float] | None:
        """None if the settings name no reranker."""
        if not (self._settings.reranker and texts):
            return None
        asked_in_english = is_english(question)
        english = [text for text, language in texts if asked_in_english and language in (None, "en")]
        others = [text for text, _ in texts if text not in english]
        found = dict(zip(english, self._english.logits(question, english), strict=True)) if english else {}
        found |= zip(others, self._multilingual.logits(question, others), strict=True) if others else ()
        return [found[text] for text, _ in texts]

    @cached_property
    def _english(self) -> Reranker:
        assert self._settings.reranker
        return Reranker(self._settings.reranker, *self._options)

    @cached_property
    def _multilingual(self) -> Reranker:
        if model := self._settings.multilingual_reranker:
            try:
                return Reranker(model, *self._options)
            except PeciaError as error:
                logging.getLogger(__name__).warning("answers in other languages than English will be poor: %s", error)
        return self._english


def is_english(question: str) -> bool:
    """A few words seldom show their language, and are then taken for English."""
    words = words_of(question)
    if 4 * sum(is_stopword(word, "en") and len(word) > 2 for word in words) >= len(words):
        return True
    language = next(iter(likely_languages(question)), "en")
    return language == "en" or (question.isascii() and not any(is_stopword(word, language) for word in words))
