"""Mazes: a grid with obstacles, a start and a goal that can be reached, told in prose."""

import random
from dataclasses import dataclass, field, replace
from typing import Annotated

from pytest_spatial.benchmarks.pathplan.grid import MAX_SIDE, Grid, greedy_reach
from pytest_spatial.benchmarks.pathplan.wording import ONLY_SHORTEST, describe
from pytest_spatial.benchmarks.shared.grids import Links, neighbours
from pytest_spatial.benchmarks.shared.walkers import best_first
from pytest_spatial.benchmarks.shared.winding import Course, Form, braid, hardest, require_defaults
from pytest_spatial.core.cells import Cell, manhattan
from pytest_spatial.core.parameters import Between
from pytest_spatial.data.attachments import Attachment


@dataclass(frozen=True)
class Maze:
    description: str
    grid: Grid | None = None  # what the description is meant to say; the oracle checks that it does
    waypoints: tuple[Cell, ...] = ()  # a file's own curriculum
    attached: Attachment | None = field(default=None, repr=False)  # a file's picture of it


def generate(
    rng: random.Random,
    size: Annotated[int, Between(3, MAX_SIDE)],
    detour: bool = True,
    density: Annotated[float, Between(0, 0.5)] = 0.2,
    form: Form = "standard",
) -> Maze:
    if not 3 <= size <= MAX_SIDE:
        raise ValueError(f"size must be from 3 to {MAX_SIDE}, not {size}")
    if form == "hard":
        require_defaults(detour=detour, density=density == 0.2)
        grid = _winding(rng, size)
        return Maze(f"{describe(rng, grid)} {ONLY_SHORTEST}", grid)
    bare = _walled(rng, size) if detour else _open(rng, size)
    grid = _scatter(rng, bare, round(density * size * size), detour)
    return Maze(describe(rng, grid), grid)


def _winding(rng: random.Random, size: int) -> Grid:
    cells = [(row, column) for row in range(size) for column in range(size)]
    around = {cell: list(neighbours(cell, size, size)) for cell in cells}

    def draw(rng: random.Random) -> Course:
        tree = _corridors(rng, around)
        return braid(rng, size, tree, cells, sorted(tree))

    course = hardest(rng, draw)
    obstacles = tuple(cell for cell in cells if cell not in course.links)
    return Grid(size, size, course.start, course.goal, obstacles)


def _corridors(rng: random.Random, around: Links) -> set[Cell]:
    """A depth-first search that frees a cell only if that closes no loop."""
    stack = [rng.choice(list(around))]
    free = set(stack)
    while stack:
        ahead = [c for c in around[stack[-1]] if c not in free]
        if ahead := [c for c in ahead if len(free.intersection(around[c])) == 1]:
            stack.append(rng.choice(ahead))
            free.add(stack[-1])
        else:
            stack.pop()
    return free


def _open(rng: random.Random, size: int) -> Grid:
    cells = [(row, column) for row in range(size) for column in range(size)]
    start = rng.choice(cells)
    goal = rng.choice([cell for cell in cells if manhattan(start, cell) >= size - 1])
    return Grid(size, size, start, goal)


def _walled(rng: random.Random, size: int) -> Grid:
    """A wall between the start and the goal, too long to be passed with one step aside."""
    length = rng.randint(max(2, size // 2), size - 1)
    top = rng.choice([0, size - 2]) if length == 2 else rng.randint(0, size - length)
    bottom, column = top + length - 1, rng.randint(1, size - 2)
    start = rng.randint(top, bottom), rng.randrange(column)
    goal_row = rng.randint(top + (top > 0), bottom - (bottom < size - 1))
    cells = [start, (goal_row, rng.randrange(column + 1, size))]
    cells += [(row, column) for row in range(top, bottom + 1)]
    if rng.randrange(2):
        cells = [(r, size - 1 - c) for r, c in cells]
    if rng.randrange(2):
        cells = [(c, r) for r, c in cells]
    return Grid(size, size, cells[0], cells[1], tuple(cells[2:]))


def _scatter(rng: random.Random, grid: Grid, wanted: int, detour: bool) -> Grid:
    """Tries each cell once, and blocks it unless that would change the kind of maze."""
    start, goal = grid.start, grid.goal
    exits = {cell: grid.exits(cell) for cell in grid.free()}
    candidates = [cell for cell in exits if cell not in (start, goal)]
    rng.shuffle(candidates)
    # Proof of the maze's kind: any path, and cells short of the goal that hold a greedy walker.
    find = best_first if detour else _direct
    path = set(find(exits, start, goal))
    trap = greedy_reach(exits.__getitem__, goal, [start]) if detour else set()
    obstacles = list(grid.obstacles)
    for cell in candidates:
        if len(obstacles) >= wanted:
            break
        for other in exits[cell]:
            exits[other].remove(cell)
        new_path, new_trap = path, trap
        if cell in trap:
            beside = trap.intersection(exits[cell])
            new_trap = greedy_reach(exits.__getitem__, goal, beside, trap - {cell})
            if goal in new_trap:  # perhaps from a cell that the walker can no longer get to
                new_trap = greedy_reach(exits.__getitem__, goal, [start])
        if cell in path and goal not in new_trap:
            new_path = set(find(exits, start, goal))
        if new_path and goal not in new_trap:
            path, trap = new_path, new_trap
            obstacles.append(cell)
        else:
            for other in exits[cell]:
                exits[other].append(cell)
    return replace(grid, obstacles=tuple(obstacles))


def _direct(exits: Links, start: Cell, goal: Cell) -> list[Cell]:
    """A path whose every move goes towards the goal, if there is one."""
    path, seen = [start], set[Cell]()
    while path and (cell := path[-1]) != goal:
        left = manhattan(cell, goal)
        if ahead := [c for c in exits[cell] if c not in seen and manhattan(c, goal) < left]:
            path.append(ahead[0])
        else:
            seen.add(path.pop())
    return path
