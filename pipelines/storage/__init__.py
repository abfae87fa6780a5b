"""Files in a folder or on S3, and the lock on them. It knows nothing of what they hold."""
