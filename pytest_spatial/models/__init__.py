"""Model names, one adapter per provider, retries and cassettes."""
