"""The corpus: a journal of events, and the sealed files made from it."""
