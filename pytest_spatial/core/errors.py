"""What can go wrong, sorted by whose fault it is."""

from typing import Literal

from pytest_spatial.core.system.secret import blank

Flaw = Literal["contradictory", "disconnected", "unreadable"]
STOPPED = "the run was stopped"  # a halt that is nobody's fault
IN_A_BATCH = "a call waits in a batch"


class NoAnswer(Exception):
    """The reply holds no single answer. It is the model's mistake and scores 0."""


class Truncated(NoAnswer):
    """An episode spent its turns or its context before it gave an answer."""


class Unsolvable(ValueError):
    """The problem has no single answer. An audit reports it, and a run leaves it out."""

    def __init__(self, status: Flaw, why: str) -> None:
        super().__init__(why)
        self.status = status


class Unreadable(Unsolvable):
    def __init__(self, why: str) -> None:
        super().__init__("unreadable", why)


class BadInput(ValueError):
    """An option or a file is wrong. The message says what, where, and what to do."""


class CallError(Exception):
    """A call gave no reply. It is never the model's mistake, so the case is not scored."""

    def __init__(self, message: object = "") -> None:
        super().__init__(blank(str(message)))


class Overflow(CallError):
    """The prompt does not fit the model's context."""


class Pending(CallError):
    """The call waits in a batch."""

    set_aside = False  # by `together`, so that the case's other calls may join the batch


class Halt(CallError):
    """No later call can succeed either, so the run stops."""


def describe(error: Exception) -> str:
    if isinstance(error, NoAnswer | CallError):
        return str(error) or "the reply holds no single answer"
    return blank(f"{type(error).__name__}: {error}")
