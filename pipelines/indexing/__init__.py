"""What follows a commit: embedding pages, and sealing a document once all of it is there."""
