"""The Ray side of a job: thin actors around the page functions and the store."""
