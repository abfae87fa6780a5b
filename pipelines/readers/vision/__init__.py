"""The `standard` and `dense` lanes: a vision model reads the picture of a page."""
