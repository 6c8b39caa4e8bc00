"""Runs cases, for pytest, `evaluate` and the command line alike.

See docs/development/architecture.md.
"""
