"""The lanes' ways of reading a page."""
