"""A live call: its retries, its faults and its finish."""
