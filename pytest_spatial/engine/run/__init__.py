"""One run, from its opening to its end."""
