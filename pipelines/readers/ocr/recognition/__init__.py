"""Reading the characters of a line: the recognisers, the choice between them, and the mending of their words."""
