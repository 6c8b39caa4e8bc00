"""Shallow guesses at how far apart two cells are. A change here orphans recordings."""

from pytest_spatial.benchmarks.shared.grids import Edge, Links
from pytest_spatial.benchmarks.shared.walkers import best_first, greedy, wander
from pytest_spatial.core.cells import Cell


def estimates(links: Links, a: Cell, b: Cell) -> tuple[int, ...]:
    """The best guess first: the shortest of four greedy ways. Then each of them, and the walls."""
    ways = [(a, b), (b, a)]
    lengths = [len(wander(links, *way, greedy)) for way in ways]
    lengths += [len(best_first(links, *way)) for way in ways]
    return min(lengths), *lengths, _walls_on_the_way(links, a, b)


def _walls_on_the_way(links: Links, a: Cell, b: Cell) -> int:
    """On the better of the two L-shaped routes."""
    (top, bottom), (left, right) = sorted((a[0], b[0])), sorted((a[1], b[1]))
    counts = []
    for row, column in ((a[0], b[1]), (b[0], a[1])):
        route: list[Edge] = [((row, c), (row, c + 1)) for c in range(left, right)]
        route += [((r, column), (r + 1, column)) for r in range(top, bottom)]
        counts.append(sum(to not in links.get(cell, ()) for cell, to in route))
    return min(counts)
