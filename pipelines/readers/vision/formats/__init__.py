"""The notations in which models write. No parser here raises, whatever it is given, and each takes a cut-off reply."""
