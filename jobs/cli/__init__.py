"""The `pecia` command."""
