"""`explore` for TRL's `environment_factory`. It needs nothing of TRL itself."""

from typing import Any

from pytest_spatial.benchmarks.explore.explorer import Explorer
from pytest_spatial.engine.training.stored import Named, restore


class Explore(Explorer):
    """The building of a row of `explore` with the strategy `tools`, and the tool `move`.

    It has no reward of its own: `reward` walks the completion's moves again, as a run would.
    """

    def __init__(self) -> None:
        """TRL makes each environment once, and gives it its rows through `reset`."""

    def reset(self, benchmark: Named, strategy: str, problem: str, **others: Any) -> None:
        super().__init__(restore(benchmark, strategy, problem)[1])
