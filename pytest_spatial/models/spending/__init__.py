"""What calls cost, and the caps on it."""
