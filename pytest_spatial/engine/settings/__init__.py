"""From options to settings. pytest loads this in every project, so it imports nothing."""
