"""An extractive model, which marks the words of a text that answer a question, or says that none do."""

import logging
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cluster.errors import PeciaError
from cluster.hub import fetch_model
from pipelines.search.models.converted import ConvertedNetwork
from pipelines.search.models.loading import converted_folder

MOST_TOKENS = 30  # Of an answer.


class Span(NamedTuple):
    start: int
    end: int
    margin: float  # The log odds of these words against there being no answer.


@lru_cache(maxsize=256)  # A question that follows a job meets the same sentences again and again.
def read_span(model: str, question: str, text: str) -> Span | None:
    """None without the model. It runs on a core also where there is a GPU, since it reads only a few sentences."""
    if (network := load_reader(model)) is None:
        return None
    places, logits = network.read(question, text)
    inside = {token: place for token, place in enumerate(places) if place}
    if not inside:
        return None
    tokens = np.array(list(inside))
    lengths = tokens - tokens[:, None]
    scores = np.where((lengths >= 0) & (lengths < MOST_TOKENS), logits[tokens, 0, None] + logits[tokens, 1], -np.inf)
    first, last = (int(tokens[index]) for index in np.unravel_index(scores.argmax(), scores.shape))
    return Span(inside[first][0], inside[last][1], float(scores.max() - logits[0].sum()))


@lru_cache(maxsize=2)
def load_reader(model: str) -> ConvertedNetwork | None:
    try:
        folder = converted_folder("reader", fetch_model(model, None).folder)
    except PeciaError as error:
        logging.getLogger(__name__).warning("answers will be whole sentences: %s", error)
        return None
    return ConvertedNetwork(folder) if folder else None
