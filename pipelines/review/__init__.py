"""What a person sees of a corpus page by page, and what they can put right."""
