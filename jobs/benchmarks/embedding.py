"""Embedding on the CPU: Pecia's converted model, and sentence-transformers as it comes. Both get every core."""

import tempfile
import time
from collections.abc import Sequence
from typing import Any

from cluster.hub import fetch_model
from cluster.settings import EmbedderSettings


def by_pecia(settings: EmbedderSettings, texts: Sequence[str], cores: int) -> float:
    """Seconds."""
    from pipelines.search.embedder import Embedder

    embedder = Embedder(settings, threads=cores)
    embedder.passages(texts[: len(texts) // 4])  # Its table of tokens is read from disk as it is needed.
    start = time.perf_counter()
    embedder.passages(texts)
    return time.perf_counter() - start


def by_stock(settings: EmbedderSettings, texts: Sequence[str]) -> float:
    """Seconds."""
    (model := _stock_model(settings)).encode(list(texts[: len(texts) // 4]))
    start = time.perf_counter()
    model.encode(list(texts))
    return time.perf_counter() - start


def stock_sealing(settings: EmbedderSettings, documents: Sequence[Sequence[str]]) -> float:
    """Seconds from each document's pages, as Markdown, to its Parquet file and its FAISS index."""
    import faiss
    import pyarrow as pa
    import pyarrow.parquet as pq
    from semantic_text_splitter import MarkdownSplitter

    from pipelines.search.chunks import CHUNK_TOKENS, size_of

    model, splitter = _stock_model(settings), MarkdownSplitter.from_callback(size_of, CHUNK_TOKENS)
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        start = time.perf_counter()
        for number, pages in enumerate(documents):
            if chunks := [chunk for page in pages for chunk in splitter.chunks(page)]:
                vectors = model.encode(chunks, normalize_embeddings=True)
                (index := faiss.IndexFlatIP(vectors.shape[1])).add(vectors)
                faiss.write_index(index, f"{folder}/{number}.faiss")
                pq.write_table(pa.table({"text": chunks, "vector": list(vectors)}), f"{folder}/{number}.parquet")
        return time.perf_counter() - start


def _stock_model(settings: EmbedderSettings) -> Any:
    """In float32 unless the CPU has bfloat16. Emulating that is several times slower, and would flatter Pecia."""
    import torch
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(fetch_model(settings.model, settings.revision).folder), device="cpu")
    if not torch.cpu._is_avx512_bf16_supported():
        model.float()
    model.encode(["warm"])
    return model
