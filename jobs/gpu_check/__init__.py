"""`make check-gpu`: tries Pecia on this machine's GPUs, and writes a report that can be attached to a bug.

It starts before Pecia is installed, so only `scans` and `small_job`, which it runs as steps, may need other packages.
"""
