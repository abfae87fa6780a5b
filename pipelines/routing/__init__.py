"""Which lane a page deserves, and why."""
