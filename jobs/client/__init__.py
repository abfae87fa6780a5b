"""Calling a service over HTTP, from Python and from the command line."""
