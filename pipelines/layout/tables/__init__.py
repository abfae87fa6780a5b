"""Finding tables, by their rules or by the alignment of their text, and working out their cells."""
