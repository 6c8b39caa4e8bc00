"""Cells, neighbours and shortest paths, for the benchmarks that are played on a grid."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pytest_spatial.core.cells import Cell

Edge = tuple[Cell, Cell]
Links = Mapping[Cell, Sequence[Cell]]  # each cell's exits
Place = TypeVar("Place", Cell, int)  # a cell, or its number


def neighbours(cell: Cell, rows: int, columns: int) -> Iterator[Cell]:
    """Up, down, left, right, where they are on the grid."""
    row, column = cell
    for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
        if 0 <= r < rows and 0 <= c < columns:
            yield r, c


def graph(edges: Iterable[Edge], cells: Iterable[Cell] = ()) -> Any:
    """A networkx graph. `cells` adds those that no edge touches."""
    import networkx

    built = networkx.Graph()
    built.add_nodes_from(cells)
    built.add_edges_from(edges)
    return built


def distances(passages: Any, start: Cell) -> dict[Cell, int]:
    """Steps from `start` to each cell that it can reach."""
    import networkx

    if start not in passages:
        return {start: 0}
    return dict(networkx.single_source_shortest_path_length(passages, start))


def shortest_path(passages: Any, start: Cell, goal: Cell) -> list[Cell] | None:
    """Of equal paths, the first in cell order, so that no library decides what a prompt says."""
    to_goal = distances(passages, goal)
    if start not in to_goal:
        return None
    path = [start]
    while path[-1] != goal:
        path.append(min(passages[path[-1]], key=lambda cell: (to_goal[cell], cell)))
    return path


def linked(edges: Iterable[Edge]) -> dict[Cell, list[Cell]]:
    """For generators and walkers, which need many graphs. The oracles check them with networkx."""
    links: dict[Cell, list[Cell]] = {}
    for a, b in edges:
        links.setdefault(a, []).append(b)
        links.setdefault(b, []).append(a)
    return links


def flood(links: Mapping[Place, Sequence[Place]], start: Place) -> dict[Place, int]:
    """Steps from `start` to each cell that it can reach."""
    steps = {start: 0}
    spread(links, steps, start)
    return steps


def spread(links: Mapping[Place, Sequence[Place]], steps: dict[Place, int], source: Place) -> None:
    """Corrects `steps` once `source` has come nearer, and visits only the cells that do too."""
    queue = [source]
    for cell in queue:
        further = steps[cell] + 1
        for other in links[cell]:
            if other not in steps or steps[other] > further:
                steps[other] = further
                queue.append(other)
