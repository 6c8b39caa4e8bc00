"""An adapter for each provider, and what they share."""
