"""A grid as the picture that a model is shown. A change here orphans recordings."""

from functools import lru_cache

from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.shared.raster import NUMBERS, Board
from pytest_spatial.core.conversation.images import Image

LEGEND = (
    f"The maze is shown in a picture. {NUMBERS} A black cell is an obstacle and a white cell is "
    'free. The green cell with "S" is the start, and the red cell with "G" the goal.'
)
# For a data row's own picture, where the row has no legend.
UNKNOWN_STYLE = (
    "It shows the grid from above. The start is marked as such or holds the player, and the goal "
    "is marked as such or holds the prize. A cell with anything else in it is an obstacle."
)


@lru_cache(maxsize=64)  # for the examples, which every prompt repeats
def picture(grid: Grid) -> Image:
    board = Board(grid.rows, grid.columns)
    for cell in grid.obstacles:
        board.fill(cell, "black")
    board.fill(grid.start, "green", "S")
    board.fill(grid.goal, "red", "G")
    return board.image()
