"""A grid with obstacles, and its form as fields, which files and models both write."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pytest_spatial.benchmarks.shared.grids import graph, neighbours
from pytest_spatial.core.cells import Cell, manhattan
from pytest_spatial.core.text import shorten
from pytest_spatial.data.rows import field

MAX_SIDE = 100
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
CELL = re.compile(r"[(\[] ?(-?\d{1,6}) ?[,;] ?(-?\d{1,6}) ?[)\]]")

_PAIR = re.compile(r"[(\[]? ?(-?\d{1,6})(?: ?(?:[,;x\xd7]|by) ?| )(-?\d{1,6}) ?[)\]]?", re.I)


class BadGrid(ValueError):
    """The fields or the words do not make a grid."""


@dataclass(frozen=True)
class Grid:
    rows: int
    columns: int
    start: Cell
    goal: Cell
    obstacles: tuple[Cell, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "obstacles", tuple(sorted(set(self.obstacles))))
        if not (1 <= self.rows <= MAX_SIDE and 1 <= self.columns <= MAX_SIDE):
            raise BadGrid(f"a side must be from 1 to {MAX_SIDE}, not {self.rows} by {self.columns}")
        for cell in (self.start, self.goal, *self.obstacles):
            if not self.holds(cell):
                size = f"{self.rows} by {self.columns}"
                raise BadGrid(f"{cell} is off the {size} grid, whose cells count from 0")
        for name, cell in (("start", self.start), ("goal", self.goal)):
            if cell in self.blocked:
                raise BadGrid(f"the {name} {cell} is an obstacle")
        if self.start == self.goal:
            raise BadGrid(f"{self.start} is both the start and the goal")

    @cached_property
    def blocked(self) -> frozenset[Cell]:
        return frozenset(self.obstacles)

    def holds(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.rows and 0 <= cell[1] < self.columns

    def free(self) -> list[Cell]:
        cells = ((row, column) for row in range(self.rows) for column in range(self.columns))
        return [cell for cell in cells if cell not in self.blocked]

    def exits(self, cell: Cell) -> list[Cell]:
        return [c for c in neighbours(cell, self.rows, self.columns) if c not in self.blocked]

    def passages(self) -> Any:
        free = self.free()
        return graph(((a, b) for a in free for b in self.exits(a) if a < b), free)

    def fault(self, cell: Cell, target: Cell) -> str:
        """Why that move is illegal, if it is."""
        if not self.holds(target):
            return "is off the grid"
        if target in self.blocked:
            return "is an obstacle"
        return "" if manhattan(cell, target) == 1 else "is not one move away"


def moved(cell: Cell, move: str) -> Cell:
    return cell[0] + MOVES[move][0], cell[1] + MOVES[move][1]


def greedy_reach(
    exits: Callable[[Cell], Iterable[Cell]],
    goal: Cell,
    starts: Iterable[Cell],
    known: Iterable[Cell] = (),
) -> set[Cell]:
    """Where a walker can get that always takes an exit nearest the goal, however ties fall.

    The search adds to `known`, without going through it again, and ends at the goal.
    """
    frontier = list(starts)
    reached = {*known, *frontier}
    while frontier and goal not in reached:
        left = {cell: manhattan(cell, goal) for cell in exits(frontier.pop())}
        least = min(left.values(), default=0)
        found = [cell for cell in left if left[cell] == least and cell not in reached]
        reached.update(found)
        frontier += found
    return reached


def forces_detour(grid: Grid) -> bool:
    return grid.goal not in greedy_reach(grid.exits, grid.goal, [grid.start])


def difference(given: Grid, true: Grid) -> str:
    """The first way in which `given` is not `true`."""
    if (given.rows, given.columns) != (true.rows, true.columns):
        return f"is {given.rows} by {given.columns}, not {true.rows} by {true.columns}"
    if given.start != true.start:
        return f"starts at {given.start}, not {true.start}"
    if given.goal != true.goal:
        return f"ends at {given.goal}, not {true.goal}"
    if missing := true.blocked - given.blocked:
        return f"lacks the obstacle {min(missing)}"
    extra = given.blocked - true.blocked
    return f"adds the obstacle {min(extra)}" if extra else ""


def from_fields(fields: Mapping[str, Any]) -> Grid:
    size = field(fields, "size", "maze_size", "grid_size", "dimensions")
    if size is None and field(fields, "rows", "height") is not None:
        size = fields
    start, goal = field(fields, "start"), field(fields, "goal", "end", "target")
    obstacles = field(fields, "obstacles")
    for name, value in (("size", size), ("start", start), ("goal", goal), ("obstacles", obstacles)):
        if value is None:
            raise BadGrid(f"the field {name!r} is missing")
    side = whole(size)
    rows, columns = as_cell(size, "the size") if side is None else (side, side)
    ends = as_cell(start, "the start"), as_cell(goal, "the goal")
    return Grid(rows, columns, *ends, as_cells(obstacles, "obstacles"))


def as_cell(value: Any, name: str) -> Cell:
    """From `[1, 2]`, `"(1, 2)"` or `{"row": 1, "column": 2}`."""
    pair = value
    if isinstance(value, str):
        found = _PAIR.fullmatch(" ".join(value.split()))
        pair = found and found.groups()
    elif isinstance(value, Mapping):
        row = field(value, "row", "rows", "height")
        pair = row, field(value, "column", "columns", "col", "cols", "width")
    if isinstance(pair, list | tuple) and len(pair) == 2:
        row, column = map(whole, pair)
        if row is not None and column is not None:
            return row, column
    raise BadGrid(f"{name} must be a pair of whole numbers, not {shorten(str(value), 40)!r}")


def as_cells(value: Any, name: str) -> tuple[Cell, ...]:
    if isinstance(value, str):
        text = " ".join(value.split())
        if not re.search(r"\w", re.sub(r"(?i)\b(and|none)\b", "", CELL.sub("", text))):
            return tuple(cells_in(text))
    if not isinstance(value, list | tuple):
        raise BadGrid(f"{name} must be a list of cells, not {shorten(str(value), 40)!r}")
    return tuple(as_cell(cell, f"each cell of {name}") for cell in value)


def cells_in(text: str) -> list[Cell]:
    return [(int(row), int(column)) for row, column in CELL.findall(text)]


def whole(value: Any) -> int | None:
    if type(value) not in (int, float, str):
        return None
    found = re.fullmatch(r"(-?\d{1,6})(?:\.0+)?", str(value).strip())
    return int(found[1]) if found else None


def as_text(grid: Grid, marks: Mapping[Cell, str]) -> str:
    signs = {**dict.fromkeys(grid.obstacles, "#"), grid.start: "S", grid.goal: "G", **marks}
    return "\n".join(
        " ".join(signs.get((row, column), ".") for column in range(grid.columns))
        for row in range(grid.rows)
    )
