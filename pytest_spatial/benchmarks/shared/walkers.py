"""Ways through a grid that never count steps. A change here orphans recordings."""

import heapq
from collections.abc import Callable, Iterator, Sequence

from pytest_spatial.benchmarks.shared.grids import Links
from pytest_spatial.core.cells import Cell, manhattan

# Ranks an exit, given the cell before, the cell itself, the exit and the goal. The least is taken.
Habit = Callable[[Cell, Cell, Cell, Cell], int]


def greedy(before: Cell, cell: Cell, to: Cell, goal: Cell) -> int:
    return (to[0] - goal[0]) ** 2 + (to[1] - goal[1]) ** 2


def right_hand(before: Cell, cell: Cell, to: Cell, goal: Cell) -> int:
    return (cell[0] - before[0]) * (to[1] - cell[1]) - (cell[1] - before[1]) * (to[0] - cell[0])


def left_hand(before: Cell, cell: Cell, to: Cell, goal: Cell) -> int:
    return -right_hand(before, cell, to, goal)


HABITS = (greedy, left_hand, right_hand)


def wander(links: Links, start: Cell, goal: Cell, habit: Habit) -> list[Cell]:
    """The walk, less its dead ends and with its corners cut. It is empty if there is no way."""
    path, seen = [start], {start}
    while path and (cell := path[-1]) != goal:
        exits = [other for other in links.get(cell, ()) if other not in seen]
        if not exits:
            path.pop()
            continue
        if len(exits) > 1:
            before = path[-2] if len(path) > 1 else (cell[0] - 1, cell[1])
            exits.sort(key=lambda to: (habit(before, cell, to, goal), to))
        path.append(exits[0])
        seen.add(exits[0])
    return _cut(links, path)


def best_first(links: Links, start: Cell, goal: Cell) -> list[Cell]:
    """The way found by always going on from the known cell that looks nearest the goal."""
    came_from, heap = {start: start}, [(0, start)]
    while heap and goal not in came_from:
        _, cell = heapq.heappop(heap)
        for other in links.get(cell, ()):
            if other not in came_from:
                came_from[other] = cell
                heapq.heappush(heap, (manhattan(other, goal), other))
    path = [goal] if goal in came_from else []
    while path and path[-1] != start:
        path.append(came_from[path[-1]])
    return _cut(links, path[::-1])


def _cut(links: Links, path: Sequence[Cell]) -> list[Cell]:
    place, cut = {cell: at for at, cell in enumerate(path)}, list(path[:1])
    while cut and cut[-1] != path[-1]:
        cut.append(path[max(place.get(other, 0) for other in links[cut[-1]])])
    return cut


def walks(links: Links, start: Cell, goal: Cell) -> Iterator[list[Cell]]:
    """Eight: each walker's, from either end."""
    for a, b, way in ((start, goal, 1), (goal, start, -1)):
        yield best_first(links, a, b)[::way]
        yield from (wander(links, a, b, habit)[::way] for habit in HABITS)


def best_walk(links: Links, start: Cell, goal: Cell) -> list[Cell]:
    return min(walks(links, start, goal), key=len)
