"""The grid as a Gymnasium environment. Gymnasium is slow to import, so this module loads late."""

from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from pytest_spatial.benchmarks.pathplan.grid import MOVES, Grid, as_text, moved

STEP_REWARD = -1.0
GOAL_REWARD = 30.0

_ACTIONS = tuple(MOVES)


class GridEnv(gymnasium.Env[Any, Any]):
    """An observation is `row * columns + column`. The actions are up, down, left and right.

    A move into an obstacle or off the grid costs a step and leaves the agent where it is.
    `reset(options={"start": cell})` starts elsewhere, as a curriculum does.
    """

    def __init__(self, grid: Grid, render_mode: str | None = None) -> None:
        self.grid, self.render_mode, self.cell = grid, render_mode, grid.start
        self.observation_space = Discrete(grid.rows * grid.columns)
        self.action_space = Discrete(len(_ACTIONS))

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.cell = (options or {}).get("start", self.grid.start)
        return self._observation(), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        target = moved(self.cell, _ACTIONS[action])
        illegal = bool(self.grid.fault(self.cell, target))
        if not illegal:
            self.cell = target
        arrived = self.cell == self.grid.goal
        reward = GOAL_REWARD if arrived else STEP_REWARD
        return self._observation(), reward, arrived, False, {"illegal": illegal}

    def render(self) -> Any:
        return as_text(self.grid, {self.cell: "@"}) if self.render_mode == "ansi" else None

    def _observation(self) -> int:
        return self.cell[0] * self.grid.columns + self.cell[1]
