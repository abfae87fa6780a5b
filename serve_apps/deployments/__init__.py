"""What runs on Ray Serve, and how it is placed and scaled."""
