"""Reverse curricula: easier starts, to be practised before the true one."""

import random
from collections.abc import Iterable
from typing import Literal

from pytest_spatial.benchmarks.pathplan import prompts
from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.pathplan.replies import read_waypoints
from pytest_spatial.benchmarks.pathplan.views import View
from pytest_spatial.benchmarks.shared.grids import distances, shortest_path
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.llm import LLM

Curriculum = Literal["llm", "hand", "random-walk", "none"]
STAGES = 2


def waypoints(
    kind: Curriculum, problem: Maze, view: View, llm: LLM, rng: random.Random
) -> list[Cell]:
    grid = view.grid
    if kind == "llm":
        return _usable(grid, read_waypoints(view, llm(prompts.curriculum(view)), STAGES))
    if kind == "hand":
        return _by_hand(grid, problem.waypoints)
    return _random_walk(grid, rng) if kind == "random-walk" else []


def _usable(grid: Grid, cells: Iterable[Cell]) -> list[Cell]:
    """Drops repeats, the two ends, and any cell from which the goal cannot be reached."""
    connected = distances(grid.passages(), grid.goal).keys() - {grid.start, grid.goal}
    return [cell for cell in dict.fromkeys(cells) if cell in connected]


def _by_hand(grid: Grid, given: Iterable[Cell]) -> list[Cell]:
    """The file's waypoints, or else the thirds of a shortest path; nearest the goal first."""
    passages = grid.passages()
    path = shortest_path(passages, grid.start, grid.goal) or [grid.start]
    thirds = [path[n * (len(path) - 1) // (STAGES + 1)] for n in range(1, STAGES + 1)]
    return sorted(_usable(grid, given or thirds), key=distances(passages, grid.goal).__getitem__)


def _random_walk(grid: Grid, rng: random.Random) -> list[Cell]:
    """From the goal. Each stage is the last new cell of a walk as long as the grid's side."""
    chosen, cell = [grid.goal], grid.goal
    for _ in range(STAGES):
        seen = [cell := rng.choice(grid.exits(cell)) for _ in range(max(grid.rows, grid.columns))]
        chosen += [c for c in seen if c not in (*chosen, grid.start)][-1:]
        cell = chosen[-1]
    return chosen[1:]
