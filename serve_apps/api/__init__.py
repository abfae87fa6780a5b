"""The HTTP API. It needs no Ray: all that it asks of a cluster goes through a `Backend`."""
