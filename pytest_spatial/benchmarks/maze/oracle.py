"""The truth of a maze, by breadth-first search over its token text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from pytest_spatial.benchmarks.maze.formats import Layout, read_tokens, show_cell
from pytest_spatial.benchmarks.maze.problems import Maze
from pytest_spatial.benchmarks.shared.grids import distances, graph, shortest_path
from pytest_spatial.benchmarks.shared.missteps import first_misstep
from pytest_spatial.core.benchmark import Score
from pytest_spatial.core.cells import Cell, manhattan
from pytest_spatial.core.errors import Unsolvable
from pytest_spatial.core.items import Finding, Item, auditor
from pytest_spatial.core.text import count


@dataclass(frozen=True)
class Survey:
    layout: Layout
    graph: Any


@dataclass(frozen=True)
class Fault:
    why: str
    step: int | None = None  # the place in the path of a cell that cannot be there


@lru_cache(maxsize=64)
def survey(maze: Maze) -> Survey:
    layout = read_tokens(maze.tokens, maze.size)
    return Survey(layout, graph(layout.passages))


def solve(maze: Maze) -> list[Cell]:
    found = survey(maze)
    start, goal = found.layout.start, found.layout.goal
    path = shortest_path(found.graph, start, goal)
    if not path:
        raise Unsolvable(
            "disconnected", f"no path leads from {show_cell(start)} to {show_cell(goal)}"
        )
    return path


def first_fault(maze: Maze, path: Sequence[Cell]) -> Fault | None:
    """What keeps the path from being a walk from the start to the goal."""
    found = survey(maze)
    layout = found.layout
    if not path:
        return Fault("there is no path")
    if path[0] != layout.start:
        return Fault(f"the path starts at {show_cell(path[0])}, not {show_cell(layout.start)}", 0)
    for step, (a, b) in enumerate(pairwise(path), 1):
        if found.graph.has_edge(a, b):
            continue
        if min(b) < 0 or max(b) >= layout.size:
            fault = "leaves the grid"
        else:
            fault = {0: "stands still", 1: "goes through a wall"}.get(manhattan(a, b), "is a jump")
        return Fault(f"step {step}, from {show_cell(a)} to {show_cell(b)}, {fault}", step)
    if path[-1] != layout.goal:
        return Fault(f"the path ends at {show_cell(path[-1])}, not {show_cell(layout.goal)}")
    return None


def oracle(problem: Maze, answer: Sequence[Sequence[int]] | None) -> Score:
    best = solve(problem)
    path = as_path(answer)
    if len(problem.stored) == len(best) and not first_fault(problem, problem.stored):
        best = list(problem.stored)
    fault, excess = first_fault(problem, path), len(path) - len(best)
    why = fault.why if fault else ""
    if excess and not fault:
        why = f"the path takes {count(len(path) - 1, 'step')}, and the shortest {len(best) - 1}"
    metrics = {
        "steps": len(best) - 1,
        "valid": not fault,
        "exact_match": path == best,
        "edit_distance": None if not path else edit_distance(problem, path) if why else 0,
        "excess_length": None if fault else excess,
    }
    return Score(float(not why), best, why, metrics)


def first_error(
    problem: Maze, answer: Sequence[Sequence[int]] | None, traits: Mapping[str, Any]
) -> dict[str, Any]:
    """Under `perceive` the steps are the solver's, and not the model's."""
    if not answer or traits.get("perceives"):
        return {}
    found = survey(problem)
    ends, size = (found.layout.start, found.layout.goal), found.layout.size
    return first_misstep(
        found.graph, ends, lambda cell: 0 <= min(cell) <= max(cell) < size, as_path(answer), True
    )


def as_path(answer: Sequence[Sequence[int]] | None) -> list[Cell]:
    """A path that has been through JSON holds lists."""
    return [(row, column) for row, column in answer or ()]


def edit_distance(maze: Maze, path: Sequence[Cell]) -> int:
    """Cells to insert, delete or replace to reach the nearest shortest path.

    There may be billions of those, so Levenshtein's rows run over the graph that they form.
    """
    found = survey(maze)
    start, goal = found.layout.start, found.layout.goal
    to_goal = distances(found.graph, goal)
    layer = {start: _next_row(range(len(path) + 1), start, path)}
    while goal not in layer:
        reached: dict[Cell, list[list[int]]] = {}
        for cell, row in layer.items():
            for other in found.graph[cell]:
                if to_goal[other] < to_goal[cell]:
                    reached.setdefault(other, []).append(row)
        layer = {
            cell: _next_row([*map(min, *rows)] if rows[1:] else rows[0], cell, path)
            for cell, rows in reached.items()
        }
    return layer[goal][-1]


def _next_row(above: Sequence[int], cell: Cell, path: Sequence[Cell]) -> list[int]:
    row = [last := above[0] + 1]
    for given, before, over in zip(path, above, above[1:], strict=False):
        row.append(last := before if given == cell else 1 + min(before, over, last))
    return row


@auditor
def audit(item: Item[Maze]) -> Finding:
    """The label is every path that the row gives: its `solution`, and the one in its tokens."""
    best = solve(item.problem)
    if not item.label:
        return Finding("mismatch", "there is no solution to check", best)
    for path in item.label:
        if why := oracle(item.problem, path).why:
            return Finding("mismatch", f"in the solution, {why}", best)
    return Finding("agree", solved=best)
