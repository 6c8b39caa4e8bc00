"""The first wrong step of a path on a grid, as the metric `first_error`."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from pytest_spatial.benchmarks.shared.grids import distances
from pytest_spatial.core.cells import Cell, manhattan


def first_misstep(
    passages: Any,
    ends: tuple[Cell, Cell],
    holds: Callable[[Cell], bool],
    path: Sequence[Cell],
    only_shortest: bool,
) -> dict[str, Any]:
    """Empty for a right path. `holds` says whether a cell is on the grid."""
    start, goal = ends
    left = distances(passages, goal)

    def at(step: int, kind: str) -> dict[str, Any]:
        return {"first_error": {"step": step, "of": max(step, left[start]), "kind": kind}}

    if path[0] != start:
        return at(1, "start")
    for step, (a, b) in enumerate(pairwise(path), 1):
        if not passages.has_edge(a, b):
            return at(step, "jump" if manhattan(a, b) != 1 else "wall" if holds(b) else "off grid")
        if only_shortest and left[b] > left[a]:
            return at(step, "detour")
    return {} if path[-1] == goal else at(len(path), "unfinished")
