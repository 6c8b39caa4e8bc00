"""The results file: writing it, reading it and joining its parts."""
