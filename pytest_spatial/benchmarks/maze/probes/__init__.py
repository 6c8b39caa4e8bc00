"""The two probes of a model's map of a maze."""
