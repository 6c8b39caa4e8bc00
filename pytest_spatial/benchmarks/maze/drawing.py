"""A maze with a path on it, in characters and in shapes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pytest_spatial.benchmarks.maze.formats import Layout, characters, show_cell
from pytest_spatial.benchmarks.maze.oracle import as_path, first_fault, solve, survey
from pytest_spatial.benchmarks.maze.probes.oracle import Verdicts, truths
from pytest_spatial.benchmarks.maze.probes.questions import Probe
from pytest_spatial.benchmarks.maze.problems import Maze
from pytest_spatial.benchmarks.shared.grids import shortest_path
from pytest_spatial.benchmarks.shared.sketch import CELL_SCALE, Board
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.figures import Picture, Shape
from pytest_spatial.core.text import count

_CAPTION = "A cell is (row,column)."


def draw(problem: Maze, answer: Sequence[Sequence[int]] | None) -> Picture:
    found, best, path = survey(problem), solve(problem), as_path(answer)
    layout, board = found.layout, Board(found.layout.size, found.layout.size)
    fault = first_fault(problem, path)
    bad = fault.step if fault else None
    shapes = [
        *_walls(layout, board),
        Shape("line", board.points(best), "truth", legend="a shortest path"),
        *board.walk(path, bad, show_cell),
        board.label(layout.start, "S", f"start {show_cell(layout.start)}"),
        board.label(layout.goal, "E", f"end {show_cell(layout.goal)}"),
    ]
    walked = path[:bad]
    grid, key = _blank(layout), ". shortest path" + ", o model's path" * bool(walked)
    for cells, mark in ((best, "."), (walked, "o"), ([layout.start], "S"), ([layout.goal], "E")):
        _trace(grid, cells, mark)
    if bad:
        row, column = walked[-1]
        towards = [max(-1, min(1, to - at)) for at, to in zip(walked[-1], path[bad], strict=True)]
        grid[2 * row + 1 + towards[0]][2 * column + 1 + towards[1]] = "X"
        key += ", X bad step"
    elif bad == 0 and 0 <= min(path[0]) <= max(path[0]) < layout.size:
        _trace(grid, path[:1], "X")
        key += ", X wrong start"
    return Picture(f"{_text(grid)}\n({key})", shapes, _CAPTION, CELL_SCALE)


def draw_probe(problem: Probe, answer: Verdicts | None) -> Picture:
    """The maze once for each question that was missed."""
    found, texts, shapes = survey(problem.maze), [], []
    size = found.layout.size
    verdicts = enumerate(truths(problem).items())
    missed = [number for number, (name, truth) in verdicts if (answer or {}).get(name) != truth]
    for at, number in enumerate(missed):
        name, cells = f"Question {number + 1}", problem.questions[number]
        board, grid = Board(size, size, at * (size + 2.2)), _blank(found.layout)
        one, other = (shortest_path(found.graph, cells[0], end) or [] for end in cells[1:])
        title = f"{name}: {count(len(one) - 1, 'step')} to B, {len(other) - 1} to C"
        shapes += [
            Shape("note", [(-0.5, board.top - 1.3)], text=title),
            *_walls(found.layout, board),
            Shape("line", board.points(one), "truth", legend="a shortest path from A to B"),
            Shape("arrow", board.points(other), "answer", legend="a shortest path from A to C"),
            *(board.label(cell, letter, "") for letter, cell in zip("ABC", cells, strict=True)),
        ]
        _trace(grid, one, ".")
        _trace(grid, other, ".")
        for letter, cell in zip("ABC", cells, strict=True):
            _trace(grid, [cell], letter)
        texts.append(f"{title}\n{_text(grid)}")
    caption = f"Each question asks whether A is closer to B than to C. {_CAPTION}"
    return Picture("\n".join(texts), shapes, caption, (26, 34))


def _blank(layout: Layout) -> list[list[str]]:
    return [[" " if mark == "." else mark for mark in line] for line in characters(layout, False)]


def _trace(grid: list[list[str]], path: Sequence[Cell], mark: str) -> None:
    for a, b in (*pairwise(path), *zip(path, path, strict=True)):
        grid[a[0] + b[0] + 1][a[1] + b[1] + 1] = mark


def _text(grid: list[list[str]]) -> str:
    return "\n".join(map(" ".join, grid))


def _walls(layout: Layout, board: Board) -> Iterator[Shape]:
    """One line for each straight stretch of wall, and the numbers around them."""
    grid = characters(layout)
    for upright, lines in enumerate((grid, [list(line) for line in zip(*grid, strict=True)])):
        for at, line in enumerate(lines[::2]):
            for stretch in re.finditer("#+", "".join(line[1::2])):
                ends = [(at, end) if upright else (end, at) for end in stretch.span()]
                yield Shape("line", [(x, board.top + y) for x, y in ends], legend="wall")
    yield from board.numbers()
