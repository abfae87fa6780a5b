"""One adapter a file. The file `a_b.py` defines ADAPTER, and the settings call it `a-b`."""
