"""The OCR networks on torch, in batches. Only a reader that is asked to use a GPU imports this."""
