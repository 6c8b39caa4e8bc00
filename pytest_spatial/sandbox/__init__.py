"""Runs a model's code in CPython on WebAssembly, with nothing from the host but its arguments."""
