"""From the passages that a search found to an answer with checked citations."""
