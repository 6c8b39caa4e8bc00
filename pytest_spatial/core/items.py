"""Problems that come from a file, with what the file says about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

P = TypeVar("P")
Status = Literal["agree", "mismatch", "contradictory", "disconnected", "unreadable"]


@dataclass(frozen=True)
class Item(Generic[P]):
    problem: P
    label: Any = None  # the file's answer: audited, never trusted
    level: Mapping[str, Any] = field(default_factory=dict)
    where: str = ""  # file and line, for messages
    row: Mapping[str, Any] = field(default_factory=dict)  # the file's own fields
    source: str = ""  # the file's own text, where that is not JSON


@dataclass(frozen=True)
class Finding:
    """What the solver makes of an item. `why` names the sentence or label at fault."""

    status: Status
    why: str = ""
    solved: Any = None

    @property
    def solvable(self) -> bool:
        return self.status in ("agree", "mismatch")
