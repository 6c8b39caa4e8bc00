"""Whether a candidate holds against a baseline."""
