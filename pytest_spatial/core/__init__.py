"""The concepts that every other part shares. Standard library only."""
