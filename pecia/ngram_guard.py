"""For a vLLM server of your own: `--logits-processors pecia.ngram_guard:NGramGuard`. It needs vLLM."""

from pipelines.readers.vision.ngram_guard import NGramGuard

__all__ = ["NGramGuard"]
