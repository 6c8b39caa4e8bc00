"""What the tests share."""

# For pytest within pytest. Its fault handler would remove the one that traps the sandbox.
IN_PROCESS = ("-p", "no:faulthandler")
