"""A walk through the environment, one chosen move at a time, and the answer that walks make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytest_spatial.benchmarks.pathplan.grid import MOVES, Grid, moved
from pytest_spatial.core.cells import Cell


@dataclass(frozen=True)
class Step:
    cell: Cell
    target: Cell | None  # None: the reply named no move
    reward: float
    after: Cell


@dataclass(frozen=True)
class Route:
    """A plan, or the walk of one episode. Wasted steps move nobody, so they are not in `path`."""

    path: tuple[Cell, ...]
    illegal: int = 0
    unreadable: int = 0
    training: tuple["Route", ...] = field(default=(), repr=False)  # the episodes before this one
    waypoints: tuple[Cell, ...] | None = field(default=None, repr=False)  # None: no learner

    @property
    def steps(self) -> int:
        return len(self.path) - 1 + self.illegal + self.unreadable


Policy = Callable[[Cell, Sequence[Step]], Cell | None]  # given the episode's steps so far


def walk(
    grid: Grid,
    start: Cell,
    policy: Policy,
    max_steps: int,
    learn: Callable[[Step], None] | None = None,
) -> Route:
    from pytest_spatial.benchmarks.pathplan.learning.environment import STEP_REWARD, GridEnv

    environment = GridEnv(grid)
    environment.reset(options={"start": start})
    cell, arrived = start, False
    steps: list[Step] = []
    while not arrived and len(steps) < max_steps:
        target = policy(cell, steps)
        actions = [moved(cell, move) for move in MOVES]
        if target in actions:
            observation, reward, arrived, *_ = environment.step(actions.index(target))
            step = Step(cell, target, reward, divmod(observation, grid.columns))
            if learn:
                learn(step)
        else:  # a jump, or no move at all, is no action of the environment
            step = Step(cell, target, STEP_REWARD, cell)
        steps.append(step)
        cell = step.after
    path = (start, *(step.after for step in steps if step.after != step.cell))
    unreadable = sum(step.target is None for step in steps)
    return Route(path, len(steps) - (len(path) - 1) - unreadable, unreadable)
