"""The code that runs inside the sandbox. The host reads these files as text and imports none.

control.py is quoted whole in the prompts, so any change to it orphans every recording.
"""
