"""Finding damage in a corpus, and mending it."""
