"""Results and progress in words, for people."""
