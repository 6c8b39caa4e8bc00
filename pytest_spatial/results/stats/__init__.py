"""Every figure of a run, worked out once."""
