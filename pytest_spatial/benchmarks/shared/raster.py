"""A numbered board in pixels. A change here orphans recordings.

Only rectangles of whole pixels and our own glyphs are used, so no font, platform or library
decides what a model sees.
"""

from collections.abc import Mapping
from typing import Literal

from pytest_spatial.core.cells import Cell
from pytest_spatial.core.images import Image

LARGEST = 30  # cells a side; the picture is then 1,024 pixels wide
Colour = Literal["white", "grey", "black", "blue", "green", "red"]

_PALETTE: Mapping[Colour, tuple[int, int, int]] = {
    "white": (255, 255, 255),
    "grey": (215, 215, 215),
    "black": (0, 0, 0),
    "blue": (0, 60, 190),
    "green": (0, 135, 50),
    "red": (210, 25, 25),
}
_BOARD, _WIDEST_CELL = 960, 64
_BEFORE, _AFTER = 48, 16  # margins; the numbers stand in the first
_GLYPH_WIDTH, _GLYPH_HEIGHT = 5, 7
_GLYPH_NAMES = "0123456789SEG"
_GLYPHS = """
.###. ..#.. .###. ####. ...#. ##### .###. ##### .###. .###. .#### ##### .###.
#...# .##.. #...# ....# ..##. #.... #.... ....# #...# #...# #.... #.... #...#
#...# ..#.. ....# ....# .#.#. ####. #.... ...#. #...# #...# #.... #.... #....
#...# ..#.. ...#. .###. #..#. ....# ####. ...#. .###. .#### .###. ####. #.###
#...# ..#.. ..#.. ....# ##### ....# #...# ..#.. #...# ....# ....# #.... #...#
#...# ..#.. .#... ....# ...#. #...# #...# ..#.. #...# ....# ....# #.... #...#
.###. .###. ##### ####. ...#. .###. .###. ..#.. .###. .###. ####. ##### .###.
"""
_SHEET = [line.split() for line in _GLYPHS.strip().splitlines()]

NUMBERS = "Blue numbers give the rows down its left side and the columns along its top."


class Board:
    """White cells, parted by thin grey lines, inside a black border."""

    def __init__(self, rows: int, columns: int) -> None:
        import PIL.Image

        if max(rows, columns) > LARGEST:
            raise ValueError(f"a picture shows at most {LARGEST} cells a side")
        self._cell = min(_WIDEST_CELL, _BOARD // max(rows, columns))
        self._scale = 3 if self._cell >= 48 else 2  # of a glyph, and half a wall's width
        right, bottom = self._at(columns), self._at(rows)
        self._picture = PIL.Image.new("P", (right + _AFTER, bottom + _AFTER))
        self._picture.putpalette([part for colour in _PALETTE.values() for part in colour])
        beside, half = _BEFORE // 2 - 2, self._cell // 2
        for row in range(rows):
            self._box(_BEFORE, self._at(row) - 1, right, self._at(row) + 1, "grey")
            self._write(str(row), beside, self._at(row) + half, "blue")
        for column in range(columns):
            self._box(self._at(column) - 1, _BEFORE, self._at(column) + 1, bottom, "grey")
            self._write(str(column), self._at(column) + half, beside, "blue")
        for top, left in ((0, 0), (rows, columns)):
            self._line((top, 0), (top, columns))
            self._line((0, left), (rows, left))

    def wall(self, one: Cell, other: Cell) -> None:
        """Between two neighbours."""
        (row, column), across = max(one, other), one[0] != other[0]
        self._line((row, column), (row, column + 1) if across else (row + 1, column))

    def fill(self, cell: Cell, colour: Colour, letter: str = "") -> None:
        """The rim stays white, so that filled neighbours can be counted."""
        x, y, rim = self._at(cell[1]), self._at(cell[0]), self._scale + 2
        self._box(x + rim, y + rim, x + self._cell - rim, y + self._cell - rim, colour)
        self._write(letter, x + self._cell // 2, y + self._cell // 2, "white")

    def image(self) -> Image:
        return Image.from_pixels(self._picture)

    def _at(self, index: int) -> int:
        return _BEFORE + index * self._cell

    def _line(self, start: Cell, end: Cell) -> None:
        """Between the top left corners of two cells."""
        (top, left), (bottom, right) = map(self._at, start), map(self._at, end)
        half = self._scale
        self._box(left - half, top - half, right + half, bottom + half, "black")

    def _write(self, text: str, x: int, y: int, colour: Colour) -> None:
        """Centred on that point."""
        dot = self._scale
        left = x - dot * (len(text) * (_GLYPH_WIDTH + 1) - 1) // 2
        for row, glyphs in enumerate(_SHEET):
            top = y - dot * _GLYPH_HEIGHT // 2 + dot * row
            marks = ".".join(glyphs[_GLYPH_NAMES.index(character)] for character in text)
            for at in (left + dot * n for n, mark in enumerate(marks) if mark == "#"):
                self._box(at, top, at + dot, top + dot, colour)

    def _box(self, left: int, top: int, right: int, bottom: int, colour: Colour) -> None:
        self._picture.paste(list(_PALETTE).index(colour), (left, top, right, bottom))
