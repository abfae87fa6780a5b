"""Finding the files that a job was asked to read."""
