"""The steps that a page goes through, and which lane comes next. It needs no Ray."""
