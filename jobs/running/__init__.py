"""Running one job, for `pecia run` and `pecia serve` alike."""
