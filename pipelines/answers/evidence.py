"""Whether the best passages are evidence at all. A search always has a best passage, however poor."""

import math
from collections.abc import Sequence

from pipelines.search.chunks import searchable_text
from pipelines.search.index.terms import telling_stems
from pipelines.search.ranking import Ranked

LEAST_LOGIT = math.log(1 / 100)  # Odds of one in a hundred. Rerankers are sceptical of tables and long questions.
LEAST_SHARE = 0.5  # Of the question's words.


def is_evidence(question: str, ranked: Sequence[Ranked]) -> bool:
    """Either sign is enough: a reranker knows some languages and subjects only, and words miss a paraphrase."""
    return any(
        (one.logit is not None and one.logit >= LEAST_LOGIT) or _share(question, one) >= LEAST_SHARE for one in ranked
    )


def _share(question: str, ranked: Ranked) -> float:
    chunk = ranked.passage.chunk
    asked = telling_stems(question, chunk.language)
    return len(asked & telling_stems(searchable_text(chunk), chunk.language)) / max(len(asked), 1)
