"""The strategies that walk the grid and learn from it."""
