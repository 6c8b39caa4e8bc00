"""A walk drawn on its grid."""

from collections.abc import Sequence

from pytest_spatial.benchmarks.pathplan.grid import as_text
from pytest_spatial.benchmarks.pathplan.learning.episodes import Route
from pytest_spatial.benchmarks.pathplan.oracle import as_route, first_illegal, solve
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.shared.sketch import CELL_SCALE, Board, lattice, outline
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.figures import Picture, Shape
from pytest_spatial.core.text import count


def draw(problem: Maze, answer: Route | Sequence[Cell] | None) -> Picture:
    solution = solve(problem)
    grid, route = solution.grid, as_route(answer or ())
    board, illegal = Board(grid.rows, grid.columns), first_illegal(grid, route.path)
    illegal = 0 if route.path[:1] not in ((), (grid.start,)) else illegal
    blocks = (outline(*point) for point in board.points(grid.obstacles))
    shapes = [
        *lattice(grid.columns, grid.rows),
        *board.numbers(),
        *(Shape("polygon", block, legend="obstacle") for block in blocks),
        Shape("line", board.points(solution.path), "truth", legend="a shortest path"),
        *board.walk(route.path, illegal, str),
        board.label(grid.start, "S", f"start {grid.start}"),
        board.label(grid.goal, "G", f"goal {grid.goal}"),
    ]
    walked = [cell for cell in route.path[:illegal] if grid.holds(cell)]
    marks = {cell: "o" for cell in walked if cell not in (grid.start, grid.goal)}
    key = ["# obstacle"] * bool(grid.obstacles) + ["o the walk"] * bool(marks)
    if illegal is not None and grid.holds(route.path[illegal]):
        marks[route.path[illegal]] = "X"
        key.append("X illegal move" if illegal else "X wrong start")
    text = f"{as_text(grid, marks)}\n({', '.join(['S start', 'G goal', *key])})"
    return Picture(text, shapes, "A cell is (row, column).", CELL_SCALE, _in_words(route))


def _in_words(route: Route) -> str:
    """`Route.illegal` counts only moves that the environment refused, and a plan has none."""
    wasted = {"refused move": route.illegal, "unreadable move": route.unreadable}
    notes = [count(n, name) for name, n in wasted.items() if n]
    return ", with ".join(filter(None, [", ".join(map(str, route.path)), " and ".join(notes)]))
