"""`pecia bench`. Each part measures Pecia and its baseline in the same run."""
