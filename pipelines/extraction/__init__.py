"""Typed fields, or like tables, from every document of a corpus into one file."""
