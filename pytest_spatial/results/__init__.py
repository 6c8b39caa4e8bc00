"""The results file, its statistics, and the ways to show it."""
