"""From readings to passages, hits and answers."""
