"""`pecia watch`: hands a folder's new files to a service."""
