"""The ways to choose the next case: a grid, a search for the horizon, a hunt and batches."""
