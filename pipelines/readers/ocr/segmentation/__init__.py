"""Finding the lines of a scan, and what stands among them: gutters, initials, tick boxes and watermarks."""
