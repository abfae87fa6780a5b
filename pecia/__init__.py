"""Pecia's public Python API."""
