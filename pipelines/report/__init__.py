"""The quality report: what became of a corpus's pages, what that cost, and how accurate their reading is."""
