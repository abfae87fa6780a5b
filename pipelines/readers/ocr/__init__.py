"""The `ocr` lane: PP-OCR finds and reads the lines of a scan."""
