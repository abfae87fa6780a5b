"""Invented pages with known tables and headings, set by real typesetters. `python -m tests.typeset` scores them."""
