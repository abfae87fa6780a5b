"""PDF/A-2b, made by drawing each page again into a new file.

Of the source's objects only compressed pixels and colour profiles are copied, and those are checked. Every other object
is written here, so the file conforms whatever the source held.
"""

LONGEST_STRING = 8000  # In characters of up to four bytes, as PDF/A allows 32,767 bytes.
