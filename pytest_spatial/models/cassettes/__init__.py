"""Recordings: how a call finds its own, and the files that hold them."""
