"""The embedder and the reranker: sentence-transformers models, run as they are on a GPU and converted for a CPU."""
