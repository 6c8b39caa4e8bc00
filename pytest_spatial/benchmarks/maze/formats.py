"""A maze's two written forms: maze-dataset's token text, and a grid of characters."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pytest_spatial.benchmarks.shared.grids import Edge
from pytest_spatial.core.cells import Cell, manhattan
from pytest_spatial.core.errors import Unreadable
from pytest_spatial.core.text import shorten

MAX_SIZE = 50

_TAG = re.compile(r"<(ADJ_?LIST|ORIGIN|TARGET|PATH)_?(START|END)>", re.I)
_CELL = r"[(\[](\d{1,6}),(\d{1,6})[)\]]"
_CELLS = re.compile(_CELL)
_PASSAGE = re.compile(rf"{_CELL}(?:<-+>|<\u2014>|\u2194){_CELL}")


@dataclass(frozen=True)
class Layout:
    size: int
    passages: tuple[Edge, ...]  # in the order and direction in which they are written
    start: Cell
    goal: Cell


def show_cell(cell: Cell) -> str:
    return f"({cell[0]},{cell[1]})"


def show_path(path: Iterable[Cell]) -> str:
    return " ".join(map(show_cell, path))


def write_tokens(layout: Layout, ends: bool = True) -> str:
    listed = "".join(f"({a},{b}) <--> ({c},{d}) ; " for (a, b), (c, d) in layout.passages)
    text = f"<ADJLIST_START> {listed}<ADJLIST_END>"
    if ends:
        text += f" <ORIGIN_START> {show_cell(layout.start)} <ORIGIN_END>"
        text += f" <TARGET_START> {show_cell(layout.goal)} <TARGET_END>"
    return text


def read_tokens(text: str, size: int = 0, ends: bool = True) -> Layout:
    """Without `size`, the grid is the smallest that holds every cell.

    Without `ends`, the text need not name any, and they are then the opposite corners.
    """
    parts = _sections(text)
    if "ADJLIST" not in parts:
        raise Unreadable("there is no <ADJLIST_START>")
    if stray := _PASSAGE.sub(" ", parts["ADJLIST"]).strip(" ;,"):
        raise Unreadable(f"the adjacency list holds {shorten(stray, 40)!r}, which is no passage")
    passages = tuple(
        ((int(a), int(b)), (int(c), int(d))) for a, b, c, d in _PASSAGE.findall(parts["ADJLIST"])
    )
    for a, b in passages:
        if manhattan(a, b) != 1:
            raise Unreadable(f"a passage joins {show_cell(a)} and {show_cell(b)}, not neighbours")
    named = {name: _cells(parts.get(name, "")) for name in ("ORIGIN", "TARGET")}
    for name, cells in named.items():
        if len(cells) > 1 or (ends and not cells):
            raise Unreadable(f"<{name}_START> must be there, with one cell")
    mentioned = [cell for cells in (*passages, *named.values()) for cell in cells]
    furthest = max(mentioned, key=max, default=(0, 0))
    size = size or max(furthest) + 1
    if max(furthest) >= size:
        raise Unreadable(f"{show_cell(furthest)} is off the {size}x{size} grid")
    starts, goals = named["ORIGIN"] or [(0, 0)], named["TARGET"] or [(size - 1, size - 1)]
    return Layout(size, passages, starts[0], goals[0])


def read_token_path(text: str) -> list[Cell]:
    return _cells(_sections(text).get("PATH", ""))


def _sections(text: str) -> dict[str, str]:
    """What follows each opening tag. The paper's example leaves out closing ones."""
    _, *pieces = _TAG.split("".join(text.split()))
    sections = {}
    for name, side, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        name = name.upper().replace("_", "")
        if side.upper() == "START":
            if name in sections:
                raise Unreadable(f"<{name}_START> occurs twice")
            sections[name] = body
    return sections


def _cells(text: str) -> list[Cell]:
    return [(int(row), int(column)) for row, column in _CELLS.findall(text)]


def characters(layout: Layout, ends: bool = True) -> list[list[str]]:
    """Cell (r, c) is character (2r+1, 2c+1), which leaves room for the walls between cells."""
    side = range(2 * layout.size + 1)
    grid = [["." if row % 2 and column % 2 else "#" for column in side] for row in side]
    for a, b in layout.passages:
        grid[a[0] + b[0] + 1][a[1] + b[1] + 1] = "."
    for mark, (row, column) in zip("ES", (layout.goal, layout.start) if ends else (), strict=False):
        grid[2 * row + 1][2 * column + 1] = mark
    return grid


def write_grid(layout: Layout, ends: bool = True) -> str:
    # With spaces, a tokenizer keeps the characters apart, so that a model can count them.
    return "\n".join(map(" ".join, characters(layout, ends)))


def read_grid(text: str, ends: bool = True) -> Layout:
    """Our grid, or maze-dataset's, which has no spaces between characters and is blank if open."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    grid = [line[::2] for line in lines] if lines and " " in lines[0] else lines
    if len(grid) < 3 or len(grid) % 2 == 0 or any(len(line) != len(grid) for line in grid):
        raise Unreadable("the grid must have 2n+1 lines of 2n+1 characters")
    if stray := set("".join(grid)) - set("#. SEX"):
        raise Unreadable(f"the grid holds {min(stray)!r}, which is none of # . S E")
    size = len(grid) // 2
    cells = [(row, column) for row in range(size) for column in range(size)]
    passages = tuple(
        ((row, column), (r, c))
        for row, column in cells
        for r, c in ((row, column + 1), (row + 1, column))
        if max(r, c) < size and grid[row + r + 1][column + c + 1] != "#"
    )
    starts, goals = ([(r, c) for r, c in cells if grid[2 * r + 1][2 * c + 1] == m] for m in "SE")
    if ends and (len(starts), len(goals)) != (1, 1):
        raise Unreadable("the grid must have one cell S and one cell E")
    return Layout(size, passages, (starts or cells)[0], (goals or cells)[-1])
