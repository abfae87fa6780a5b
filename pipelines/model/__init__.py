"""The types that every other package shares. Most are stored, so they may gain fields but not change."""
