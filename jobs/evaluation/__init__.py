"""`pecia eval` and `pecia compare`: how well a configuration reads."""
