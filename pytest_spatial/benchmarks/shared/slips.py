"""The first wrong step of a reply's working."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Slip:
    step: int  # of the solution, from 1. A wrong conclusion from right steps is at the last.
    of: int
    kind: str
    why: str

    def metrics(self) -> dict[str, Any]:
        place = "" if self.kind == "conclusion" else f"step {self.step} ({self.kind}): "
        first_error = {"step": self.step, "of": self.of, "kind": self.kind}
        return {"first_error": first_error, "why": place + self.why}
