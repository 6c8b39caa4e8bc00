"""One short test file per paper."""
