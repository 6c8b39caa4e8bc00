"""What a run will cost, and the limits that it keeps to."""
