"""What a corpus stores about its jobs."""
