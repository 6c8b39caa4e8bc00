"""What a learner keeps: the Q-table and the replay buffer."""

import heapq
import random
from collections import defaultdict
from dataclasses import dataclass, field

from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.pathplan.learning.episodes import Step
from pytest_spatial.benchmarks.shared.grids import flood
from pytest_spatial.core.cells import Cell, manhattan


@dataclass(frozen=True)
class Experience:
    """The paper's (s, a, r, s', q)."""

    step: Step
    q: float


@dataclass
class Memory:
    """An action is the cell that it aims at. One that was never tried has a Q-value of 0.

    A move always ends alike, so the buffer holds each once, with its newest Q-value. That makes
    it the Q-table too.
    """

    grid: Grid
    alpha: float
    gamma: float
    buffer: dict[Cell, dict[Cell | None, Experience]] = field(default_factory=dict)

    def q(self, cell: Cell, target: Cell | None) -> float:
        known = self.buffer.get(cell, {}).get(target)
        return known.q if known else 0.0

    def value(self, cell: Cell) -> float:
        """The goal's is 0, as no move is ever made from it."""
        return max(self.q(cell, target) for target in self.grid.exits(cell))

    def learn(self, step: Step) -> None:
        old = self.q(step.cell, step.target)
        new = old + self.alpha * (step.reward + self.gamma * self.value(step.after) - old)
        self.buffer.setdefault(step.cell, {})[step.target] = Experience(step, new)

    def greedy(self, cell: Cell, rng: random.Random) -> Cell:
        best = self.value(cell)
        return rng.choice([c for c in self.grid.exits(cell) if self.q(cell, c) == best])

    def similar(self, cell: Cell, count: int) -> list[list[Experience]]:
        """For each of the nearest cells that were ever left, its experiences, best first."""
        nearest = heapq.nsmallest(count, self.buffer, key=lambda c: (manhattan(cell, c), c))
        return [sorted(self.buffer[c].values(), key=lambda e: -e.q) for c in nearest]

    def ways(self) -> dict[Cell, int]:
        """The fewest steps to the goal by moves that were made, from each cell that has a way."""
        entrances = defaultdict(list)
        for cell, experiences in self.buffer.items():
            for experience in experiences.values():
                entrances[experience.step.after].append(cell)
        return flood(entrances, self.grid.goal)

    def earned(self, steps: int) -> float:
        """The discounted return of a way of that many steps to the goal."""
        from pytest_spatial.benchmarks.pathplan.learning.environment import GOAL_REWARD, STEP_REWARD

        total = GOAL_REWARD
        for _ in range(steps - 1):
            total = STEP_REWARD + self.gamma * total
        return total
