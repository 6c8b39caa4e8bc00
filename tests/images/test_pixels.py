"""A picture alone settles its problem, also after a provider has scaled it down."""

import random

import numpy as np
import PIL.Image
import pytest

from pytest_spatial import Image, maze, pathplan
from pytest_spatial.benchmarks.maze import images as maze_images
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.pathplan import images as grid_images
from pytest_spatial.benchmarks.shared.raster import LARGEST, Board
from pytest_spatial.core.values import digest

SIZES = range(3, LARGEST + 1)


class Look:
    """Knows only what the prompt's legend says: the colours, and that numbers are blue."""

    def __init__(self, image, side=None):
        picture = image.to_pillow().convert("RGB")
        picture.thumbnail((side or image.width,) * 2, PIL.Image.LANCZOS)
        red, green, blue = np.asarray(picture).astype(int).transpose(2, 0, 1)
        self.black = (red < 110) & (green < 110) & (blue < 110)
        self.green, self.red = green - red > 60, red - green > 60
        rows, columns = (np.flatnonzero(self.black.mean(axis) > 0.5) for axis in (1, 0))
        self.top, self.bottom, self.left, self.right = *rows[[0, -1]], *columns[[0, -1]]
        self.numbers = (blue - red > 50)[:, : self.left]
        self.size = len(runs(self.numbers.any(axis=1)))
        border = runs(self.black[:, self.left + (self.right - self.left) // self.size // 2])[0]
        self.inset = (len(border) - 1) / 2

    def at(self, mask, row, column):
        step = (self.bottom - self.top - 2 * self.inset) / self.size
        y, x = self.top + self.inset + row * step, self.left + self.inset + column * step
        return mask[round(y), round(x)]

    def cells(self, mask):
        every = np.ndindex(self.size, self.size)
        return [(r, c) for r, c in every if self.at(mask, r + 0.24, c + 0.24)]

    def passages(self):
        every = list(np.ndindex(self.size, self.size))
        down = {((r, c), (r + 1, c)) for r, c in every if not self.at(self.black, r + 1, c + 0.5)}
        on = {((r, c), (r, c + 1)) for r, c in every if not self.at(self.black, r + 0.5, c + 1)}
        return down | on


def runs(line):
    found = np.flatnonzero(line)
    return np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)


def a_maze(size):
    return maze.generate(random.Random(size), size=size, endpoints="random")


def a_grid(size):
    return pathplan.generate(random.Random(size), size=size).grid


# OpenAI scales a picture to 768 pixels a side, and many open models look at 512.
@pytest.mark.parametrize("side", [None, 768, 512])
def test_each_size_is_decoded_from_its_pixels(side):
    for size in SIZES:
        layout, look = survey(a_maze(size)).layout, Look(maze_images.picture(a_maze(size)), side)
        assert look.size == size
        assert look.passages() == {(min(pair), max(pair)) for pair in layout.passages}
        assert (look.cells(look.green), look.cells(look.red)) == ([layout.start], [layout.goal])

        grid = a_grid(size)
        look = Look(grid_images.picture(grid), side)
        assert (look.size, look.cells(look.black)) == (size, sorted(grid.obstacles))
        assert (look.cells(look.green), look.cells(look.red)) == ([grid.start], [grid.goal])


def test_a_probe_is_shown_no_ends():
    look = Look(maze_images.picture(a_maze(5), ends=False))
    assert not (look.green | look.red).any()


def test_rows_and_columns_are_numbered_alike_and_no_two_numbers_are_equal():
    red, _, blue = np.asarray(Board(30, 30).image().to_pillow().convert("RGB")).transpose(2, 0, 1)
    ink = (red == 0) & (blue > 0)

    def trimmed(glyphs):
        return glyphs[np.ix_(glyphs.any(axis=1), glyphs.any(axis=0))].tobytes()

    rows = [trimmed(ink[at : at + 32, :48]) for at in range(48, 1008, 32)]
    columns = [trimmed(ink[:48, at : at + 32]) for at in range(48, 1008, 32)]
    assert rows == columns
    assert len(set(rows)) == 30


def test_the_pixels_never_change():
    """A change of these digests orphans every recording of a picture."""
    mazes = [maze_images.picture(a_maze(size)).digest for size in SIZES]
    grids = [grid_images.picture(a_grid(size)).digest for size in SIZES]
    assert (digest(mazes), digest(grids)) == ("5f2b9108248fe5ce", "743155b90cf91f3d")


def test_a_picture_is_known_by_its_pixels_and_not_by_its_file():
    image = maze_images.picture(a_maze(3))
    pixels = image.to_pillow().convert("RGB")
    again = Image.from_pixels(pixels)
    assert (again.png != image.png, again) == (True, image)
    pixels.putpixel((0, 0), (255, 255, 254))
    assert Image.from_pixels(pixels) != image
