"""One case, from its problem to its record."""
