"""A sealed document's files: its Parquet tables and its FAISS index."""
