"""Images on request. The steps that open a source may crash or end their process."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from cluster.errors import ConflictError
from pipelines.documents.base import Document, DocumentError
from pipelines.exports.iiif.images import Cut, Size, jpegs, scale_factors, tiles
from pipelines.pages.shards import Shard, opened
from pipelines.runtimes.watchdog import time_limit
from pipelines.sources.errors import SourceUnavailableError

CACHE_BYTES = 128_000_000


def drawn_with(cut: Cut, whole: Size) -> tuple[float, tuple[Cut, ...]]:
    """The scale to draw at, and what to cut. A source is decoded whole, so a tile brings the rest of its level."""
    for factor in scale_factors(whole):
        if cut in (level := tiles(whole, factor)):
            return 1 / factor, level
    return cut.scale, (cut,)


def draw(shard: Shard, whole: Size, scale: float, cuts: Sequence[Cut], limit_s: float) -> list[bytes]:
    with _source(shard, limit_s) as (document, page):
        return list(jpegs(document, page, whole, scale, cuts))


def measure(shard: Shard, limit_s: float) -> Size:
    with _source(shard, limit_s) as (document, page):
        return Size.of(document.facts(page))


@contextmanager
def _source(shard: Shard, limit_s: float) -> Iterator[tuple[Document, int]]:
    try:
        with time_limit(limit_s), opened(shard.files, ()) as document:
            yield document, shard.pages[0] - shard.offset
    except (DocumentError, SourceUnavailableError) as error:
        raise ConflictError(f"the page cannot be shown: {error}") from None


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    images: Sequence[bytes] = ()
    size: int = 0


class ImageCache:
    """The images that were last asked for. Those who ask for the same ones at once share one drawing."""

    def __init__(self, most_bytes: int = CACHE_BYTES) -> None:
        self._most_bytes, self._lock = most_bytes, threading.Lock()
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Sequence[bytes]]) -> Sequence[bytes]:
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
        with entry.lock:
            if not entry.images:
                try:
                    entry.images = make()
                    entry.size = sum(map(len, entry.images))
                finally:
                    self._trim(key, entry)
            return entry.images

    def _trim(self, key: Hashable, entry: _Entry) -> None:
        with self._lock:
            if not entry.images:
                self._entries.pop(key, None)
            held = sum(one.size for one in self._entries.values())
            while held > self._most_bytes:
                held -= self._entries.popitem(last=False)[1].size
