"""What stays up on Ray Serve: lane replicas and the question API."""
