"""The truth of a maze, derived from its description."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pytest_spatial.benchmarks.pathplan.descriptions import demands_shortest, read_description
from pytest_spatial.benchmarks.pathplan.grid import BadGrid, Grid, as_cells, cells_in, difference
from pytest_spatial.benchmarks.pathplan.learning.episodes import Route
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.shared.grids import shortest_path
from pytest_spatial.benchmarks.shared.missteps import first_misstep
from pytest_spatial.core.benchmark import Score
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.errors import Unreadable, Unsolvable
from pytest_spatial.core.items import Finding, Item, auditor
from pytest_spatial.core.text import tidy


@dataclass(frozen=True)
class Solution:
    grid: Grid
    path: tuple[Cell, ...]

    @property
    def length(self) -> int:
        return len(self.path) - 1


@lru_cache(maxsize=512)
def solve(problem: Maze) -> Solution:
    grid = true_grid(problem)
    path = shortest_path(grid.passages(), grid.start, grid.goal)
    if not path:
        raise Unsolvable("disconnected", f"no path leads from {grid.start} to {grid.goal}")
    return Solution(grid, tuple(path))


def true_grid(problem: Maze) -> Grid:
    given = problem.grid
    try:
        told = read_description(problem.description)
    except BadGrid as error:
        why = f"the description cannot be read, as {error}"
        if not given:
            raise Unreadable(f"{why}; give the grid too, as `world`") from None
        # Free prose is taken on trust, so long as it at least names what the model must know.
        named = set(cells_in(tidy(problem.description)))
        if missing := {given.start, given.goal, *given.obstacles} - named:
            raise Unreadable(f"{why}, and it never names {min(missing)}") from None
        return given
    if given and given != told:
        raise Unsolvable(
            "contradictory", f"the grid, against its description, {difference(given, told)}"
        )
    return told


def first_illegal(grid: Grid, path: Sequence[Cell]) -> int | None:
    """The place in the path of the first cell that cannot be moved to."""
    moves = enumerate(itertools.pairwise(path), 1)
    return next((at for at, (a, b) in moves if grid.fault(a, b)), None)


def fault(grid: Grid, path: Sequence[Cell]) -> str:
    """Why the path does not lead from the start to the goal, if it does not."""
    if not path:
        return "the path is empty"
    if path[0] != grid.start:
        return f"the path starts at {path[0]}, not {grid.start}"
    if at := first_illegal(grid, path):
        a, b = path[at - 1 : at + 1]
        return f"move {at} goes from {a} to {b}, which {grid.fault(a, b)}"
    return "" if path[-1] == grid.goal else f"the path ends at {path[-1]}, not {grid.goal}"


def as_route(answer: Route | Sequence[Cell]) -> Route:
    """A user's own strategy may give plain cells."""
    return answer if isinstance(answer, Route) else Route(as_cells(answer, "the answer"))


def oracle(problem: Maze, answer: Route | Sequence[Cell] | None) -> Score:
    """`optimal` is None for a miss, so that its mean is the paper's rate: over successes."""
    solution = solve(problem)
    expected, metrics = list(solution.path), {"shortest": solution.length, "optimal": None}
    if answer is None:
        return Score(0, expected, "no path was given", metrics)
    route = as_route(answer)
    why = fault(solution.grid, route.path)
    illegal = route.illegal + bool(first_illegal(solution.grid, route.path))
    metrics |= {"steps": max(0, route.steps), "illegal_moves": illegal}
    if not why:
        metrics["optimal"] = route.steps == solution.length
        if not metrics["optimal"] and demands_shortest(problem.description):
            why = f"the path takes {route.steps} steps, and the shortest {solution.length}"
    if why and (route.illegal or route.unreadable):
        why += f" ({route.steps} steps: {route.illegal} illegal, {route.unreadable} unreadable)"
    return Score(float(not why), expected, why, metrics)


def first_error(
    problem: Maze, answer: Route | Sequence[Cell] | None, traits: Mapping[str, Any]
) -> dict[str, Any]:
    """A walk keeps no place for its wasted steps, and under `perceive` the solver steps."""
    route = as_route(answer or ())
    if not route.path or route.illegal or route.unreadable or traits.get("perceives"):
        return {}
    grid, strict = solve(problem).grid, demands_shortest(problem.description)
    return first_misstep(grid.passages(), (grid.start, grid.goal), grid.holds, route.path, strict)


@auditor
def audit(item: Item[Maze]) -> Finding:
    """A label is a path, or the length of one. Any shortest path agrees."""
    solution = solve(item.problem)
    label, why = item.label, ""
    if label is None:
        why = "there is no label"
    elif not isinstance(label, int) and (wrong := fault(solution.grid, label)):
        why = f"in the label, {wrong}"
    elif (length := label if isinstance(label, int) else len(label) - 1) != solution.length:
        why = f"the label has length {length}"
    if why:
        why += f"; a shortest path has length {solution.length}"
    return Finding("mismatch" if why else "agree", why, solution.length)
