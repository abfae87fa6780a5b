"""Work on a corpus or an installation that needs no Ray."""
