"""The results as text, for a terminal or a job's summary."""
