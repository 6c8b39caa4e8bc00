"""A maze as the picture that a model is shown. A change here orphans recordings."""

from functools import lru_cache

from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.problems import Maze, walls
from pytest_spatial.benchmarks.shared.raster import NUMBERS, Board
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.images import Image

LEGEND = (
    f"The maze is shown in a picture. {NUMBERS} A thick black line is a wall. A thin grey line "
    "only marks where two cells meet, and may be crossed."
)
ENDS = 'The green cell with "S" is the start, and the red cell with "E" the goal.'
# For a data row's own picture, where the row has no legend.
UNKNOWN_STYLE = "It shows the maze's cells and walls from above, with any start and goal marked."


@lru_cache(maxsize=64)  # for the examples, which every prompt repeats
def picture(maze: Maze, ends: bool = True) -> Image:
    layout, board = survey(maze).layout, Board(maze.size, maze.size)
    for wall in standing(maze):
        board.wall(*wall)
    if ends:
        board.fill(layout.start, "green", "S")
        board.fill(layout.goal, "red", "E")
    return board.image()


def standing(maze: Maze) -> list[tuple[Cell, Cell]]:
    """The inner walls, each with its lesser cell first."""
    return walls(maze.size, ((min(pair), max(pair)) for pair in survey(maze).layout.passages))
