"""A numbered board in pixels. A change here orphans recordings."""

from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.pixels import Canvas, Colour

LARGEST = 30  # cells a side; the picture is then 1,024 pixels wide
_BOARD, _WIDEST_CELL = 960, 64
_BEFORE, _AFTER = 48, 16  # margins; the numbers stand in the first

NUMBERS = "Blue numbers give the rows down its left side and the columns along its top."


class Board:
    """White cells, parted by thin grey lines, inside a black border."""

    def __init__(self, rows: int, columns: int) -> None:
        if max(rows, columns) > LARGEST:
            raise ValueError(f"a picture shows at most {LARGEST} cells a side")
        self._cell = min(_WIDEST_CELL, _BOARD // max(rows, columns))
        self._scale = 3 if self._cell >= 48 else 2  # of a glyph, and half a wall's width
        right, bottom = self._at(columns), self._at(rows)
        self._canvas = Canvas(right + _AFTER, bottom + _AFTER)
        beside, half = _BEFORE // 2 - 2, self._cell // 2
        for row in range(rows):
            self._canvas.box(_BEFORE, self._at(row) - 1, right, self._at(row) + 1, "grey")
            self._write(str(row), beside, self._at(row) + half, "blue")
        for column in range(columns):
            self._canvas.box(self._at(column) - 1, _BEFORE, self._at(column) + 1, bottom, "grey")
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
        self._canvas.box(x + rim, y + rim, x + self._cell - rim, y + self._cell - rim, colour)
        self._write(letter, x + self._cell // 2, y + self._cell // 2, "white")

    def image(self) -> Image:
        return self._canvas.image()

    def _at(self, index: int) -> int:
        return _BEFORE + index * self._cell

    def _line(self, start: Cell, end: Cell) -> None:
        """Between the top left corners of two cells."""
        (top, left), (bottom, right) = map(self._at, start), map(self._at, end)
        half = self._scale
        self._canvas.box(left - half, top - half, right + half, bottom + half, "black")

    def _write(self, text: str, x: int, y: int, colour: Colour) -> None:
        self._canvas.write(text, x, y, colour, self._scale)
