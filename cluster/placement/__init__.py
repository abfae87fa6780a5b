"""What hardware there is, and how the lanes and models are fitted to it."""
