"""What happens to a document, from a source file to a cited answer."""
