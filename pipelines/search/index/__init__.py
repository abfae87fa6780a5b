"""The keyword and vector indexes that questions search. They can always be rebuilt from the store."""
