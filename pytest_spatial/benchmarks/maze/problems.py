"""Mazes by depth-first search with percolation. A change here orphans recordings."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Literal

from pytest_spatial.benchmarks.maze.formats import MAX_SIZE, Layout, write_tokens
from pytest_spatial.benchmarks.shared.grids import Edge, neighbours
from pytest_spatial.benchmarks.shared.winding import Course, Form, braid, hardest, require_defaults
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.parameters import Between
from pytest_spatial.data.attachments import Attachment

Size = Annotated[int, Between(3, MAX_SIZE)]
Percolation = Annotated[float, Between(0, 1)]
Endpoints = Literal["corners", "random"]


@dataclass(frozen=True)
class Maze:
    size: int
    tokens: str
    stored: tuple[Cell, ...] = field(default=(), repr=False)  # a file's path, for `exact_match`
    attached: Attachment | None = field(default=None, repr=False)  # a file's picture of it


def generate(
    rng: random.Random,
    size: Size,
    percolation: Percolation = 0.2,
    endpoints: Endpoints = "corners",
    form: Form = "standard",
) -> Maze:
    if form == "hard":
        require_defaults(percolation=percolation == 0.2, endpoints=endpoints == "corners")
        return _winding(rng, size)
    passages = carve(rng, size)
    passages += percolate(rng, walls(size, passages), percolation)
    ends = rng.sample(list(lattice(size)), 2) if endpoints == "random" else None
    return as_maze(rng, size, passages, ends)


def _winding(rng: random.Random, size: int) -> Maze:
    """Braided on a grid of twice the size, where a wall is a cell that can be cleared."""

    def between(edge: Edge) -> Cell:
        (a, b), (c, d) = edge
        return a + c, b + d

    rooms = [(2 * row, 2 * column) for row, column in lattice(size)]
    edges = {between(edge): edge for edge in walls(size, ())}

    def draw(rng: random.Random) -> Course:
        tree = {*rooms, *map(between, carve(rng, size))}
        return braid(rng, 2 * size - 1, tree, edges, rooms, stride=2)

    course = hardest(rng, draw)
    ends = [(row // 2, column // 2) for row, column in (course.start, course.goal)]
    return as_maze(rng, size, [edges[gap] for gap in edges if gap in course.links], ends)


def carve(rng: random.Random, size: int) -> list[Edge]:
    """The passages of a spanning tree, each with its lesser cell first."""
    if not 3 <= size <= MAX_SIZE:
        raise ValueError(f"size must be from 3 to {MAX_SIZE}")
    around = lattice(size)
    stack = [(rng.randrange(size), rng.randrange(size))]
    seen, passages = set(stack), []
    while stack:
        cell = stack[-1]
        if unseen := [other for other in around[cell] if other not in seen]:
            other = rng.choice(unseen)
            passages.append((cell, other) if cell < other else (other, cell))
            seen.add(other)
            stack.append(other)
        else:
            stack.pop()
    return passages


@lru_cache(maxsize=16)
def lattice(size: int) -> dict[Cell, tuple[Cell, ...]]:
    cells = [(row, column) for row in range(size) for column in range(size)]
    return {cell: tuple(neighbours(cell, size, size)) for cell in cells}


def walls(size: int, passages: Iterable[Edge]) -> list[Edge]:
    opened = {*passages}
    return [
        (a, b)
        for a, around in lattice(size).items()
        for b in around
        if a < b and (a, b) not in opened
    ]


def percolate(rng: random.Random, standing: Iterable[Edge], percolation: float) -> list[Edge]:
    """The walls that fall. A draw of zero leaves a wall, so that a hunt shrinks towards a tree."""
    return [wall for wall in standing if rng.random() >= 1 - percolation]


def as_maze(
    rng: random.Random, size: int, passages: list[Edge], ends: list[Cell] | None = None
) -> Maze:
    """The list is shuffled, as in the order of carving it would spell out a path."""
    written = [(b, a) if rng.getrandbits(1) else (a, b) for a, b in passages]
    rng.shuffle(written)
    start, goal = ends or [(0, 0), (size - 1, size - 1)]
    return Maze(size, write_tokens(Layout(size, tuple(written), start, goal)))
