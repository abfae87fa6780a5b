"""What the pixels of a scan show before any model reads them."""
