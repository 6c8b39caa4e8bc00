"""Whether an answer was explicit, or inferred from prose. See docs/reference/reading.md."""

import contextlib
import copy
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import plain

A = TypeVar("A")

EXPLICIT, INFERRED = "explicit", "inferred"
MODES = (EXPLICIT, "any")
_CURRENT: ContextVar["Reading | None"] = ContextVar("reading", default=None)


@dataclass(frozen=True)
class Reading:
    """What the readers found in the replies of one case.

    An inferred answer is turned down only after the strategy has ended, so that a conversation
    takes the same course in both modes and one recording serves for both.
    """

    explicit_only: bool = False
    found: list[tuple[Any, str]] = field(default_factory=list)

    def of(self, reply: Reply) -> Reply:
        """A copy that reports to this case, on whichever thread it is read."""
        reply = copy.copy(reply)
        vars(reply)["_reading"] = self
        return reply

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """Covers the replies that a strategy builds for itself, such as a part of another."""
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    def tier(self, answer: Any) -> str:
        """That of the answer where a reader gave it, and else the weakest of those behind it."""
        if all(tier == EXPLICIT for _, tier in self.found):
            return EXPLICIT
        said = [plain(value) for value, tier in self.found if tier == EXPLICIT]
        return EXPLICIT if plain(answer) in said else INFERRED

    def objection(self, answer: Any) -> NoAnswer | None:
        if self.explicit_only and self.tier(answer) == INFERRED:
            return NoAnswer(f"no marked answer; the prose suggests {shorten(str(plain(answer)))}")
        return None


def reading_of(reply: Reply) -> Reading:
    return vars(reply).get("_reading") or _CURRENT.get() or Reading()


def noted(reply: Reply, answer: A, explicit: bool) -> A:
    """Every reader returns its answer through here."""
    reading_of(reply).found.append((answer, EXPLICIT if explicit else INFERRED))
    return answer
