"""What several benchmarks use: grids, drawing, prompts and tables."""
