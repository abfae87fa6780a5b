"""Source files opened as pages. Native parsers live here, so call them where they can be killed."""
