"""Algorithm 1: Q-learning, stage by stage, within a budget of episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_spatial.benchmarks.pathplan.learning.episodes import Policy, Route, walk
from pytest_spatial.benchmarks.pathplan.learning.memory import Memory
from pytest_spatial.core.cells import Cell


@dataclass(frozen=True)
class Schedule:
    episodes: int
    max_steps: int
    stop_at_success: bool = False
    examine: bool = False  # an early stop too is followed by an episode of the last policy


def train(
    memory: Memory,
    policy: Policy,
    waypoints: Sequence[Cell],
    schedule: Schedule,
    last_policy: Policy | None = None,
) -> Route:
    """The last episode, which is always from the true start.

    A stage ends at its first success or when it has had an equal share of the episodes, so one
    that is too hard cannot use them all.
    """
    grid, done = memory.grid, list[Route]()

    def reaches_goal(start: Cell, last: bool = False) -> bool:
        last = last or len(done) == schedule.episodes - 1
        choose = last_policy if last and last_policy else policy
        done.append(walk(grid, start, choose, schedule.max_steps, memory.learn))
        return done[-1].path[-1] == grid.goal

    share = max(1, schedule.episodes // (len(waypoints) + 1))
    for waypoint in waypoints:
        for _ in range(min(share, schedule.episodes - 1 - len(done))):
            if reaches_goal(waypoint):
                break
    for _ in range(schedule.episodes - len(done)):
        if reaches_goal(grid.start) and schedule.stop_at_success:
            if schedule.examine and len(done) < schedule.episodes:
                reaches_goal(grid.start, last=True)
            break
    return replace(done[-1], training=tuple(done[:-1]), waypoints=tuple(waypoints))
