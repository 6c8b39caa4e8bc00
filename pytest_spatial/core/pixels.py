"""Drawing for a model to see. A change here orphans recordings.

Only rectangles of whole pixels and our own glyphs are used, so no font, platform or library
decides what a model sees.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from pytest_spatial.core.conversation.images import Image, check_sides

Pixel = tuple[int, int]
Colour = Literal["white", "grey", "black", "blue", "green", "red", "slate"]
GLYPH_WIDTH, GLYPH_HEIGHT = 5, 7

_PALETTE: dict[Colour, tuple[int, int, int]] = {
    "white": (255, 255, 255),
    "grey": (215, 215, 215),
    "black": (0, 0, 0),
    "blue": (0, 60, 190),
    "green": (0, 135, 50),
    "red": (210, 25, 25),
    "slate": (150, 150, 150),
}
_SHEETS = {
    "0123456789 .,:-+": """
.###. ..#.. .###. ####. ...#. ##### .###. ##### .###. .###. ..... ..... ..... ..... ..... .....
#...# .##.. #...# ....# ..##. #.... #.... ....# #...# #...# ..... ..... ..... ..#.. ..... ..#..
#...# ..#.. ....# ....# .#.#. ####. #.... ...#. #...# #...# ..... ..... ..... ..#.. ..... ..#..
#...# ..#.. ...#. .###. #..#. ....# ####. ...#. .###. .#### ..... ..... ..... ..... .###. #####
#...# ..#.. ..#.. ....# ##### ....# #...# ..#.. #...# ....# ..... ..... ..#.. ..#.. ..... ..#..
#...# ..#.. .#... ....# ...#. #...# #...# ..#.. #...# ....# ..... .##.. ..#.. ..#.. ..... ..#..
.###. .###. ##### ####. ...#. .###. .###. ..#.. .###. .###. ..... .##.. .#... ..... ..... .....""",
    "ABCDEFGHIJKLMNOP": """
.###. ####. .###. ####. ##### ##### .###. #...# .###. ..### #...# #.... #...# #...# .###. ####.
#...# #...# #...# #...# #.... #.... #...# #...# ..#.. ...#. #..#. #.... ##.## ##..# #...# #...#
#...# #...# #.... #...# #.... #.... #.... #...# ..#.. ...#. #.#.. #.... #.#.# ##..# #...# #...#
##### ####. #.... #...# ####. ####. #.### ##### ..#.. ...#. ##... #.... #.#.# #.#.# #...# ####.
#...# #...# #.... #...# #.... #.... #...# #...# ..#.. ...#. #.#.. #.... #...# #..## #...# #....
#...# #...# #...# #...# #.... #.... #...# #...# ..#.. #..#. #..#. #.... #...# #..## #...# #....
#...# ####. .###. ####. ##### #.... .###. #...# .###. .##.. #...# ##### #...# #...# .###. #....""",
    "QRSTUVWXYZ()=/?'": """
.###. ####. .#### ##### #...# #...# #...# #...# #...# ##### ...#. .#... ..... ....# .###. ..#..
#...# #...# #.... ..#.. #...# #...# #...# #...# #...# ....# ..#.. ..#.. ..... ....# #...# ..#..
#...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#. .#... ...#. ##### ...#. ....# .....
#...# ####. .###. ..#.. #...# #...# #.#.# ..#.. ..#.. ..#.. .#... ...#. ..... ..#.. ...#. .....
#.#.# #.#.. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#... .#... ...#. ##### .#... ..#.. .....
#..#. #..#. ....# ..#.. #...# .#.#. ##.## #...# ..#.. #.... ..#.. ..#.. ..... #.... ..... .....
.##.# #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. ##### ...#. .#... ..... #.... ..#.. .....""",
}
_GLYPHS = {
    name: sheet.split()[at :: len(names)]
    for names, sheet in _SHEETS.items()
    for at, name in enumerate(names)
}


def text_width(text: str, dot: int) -> int:
    return dot * (len(text) * (GLYPH_WIDTH + 1) - 1)


class Canvas:
    """White at first. A box ends before its right and bottom edges."""

    def __init__(self, width: int, height: int) -> None:
        import PIL.Image

        check_sides(width, height)
        self._picture = PIL.Image.new("P", (width, height))
        self._picture.putpalette([part for colour in _PALETTE.values() for part in colour])

    def image(self) -> Image:
        return Image.from_pixels(self._picture)

    def box(self, left: int, top: int, right: int, bottom: int, colour: Colour) -> None:
        self._picture.paste(list(_PALETTE).index(colour), (left, top, right, bottom))

    def write(self, text: str, x: int, y: int, colour: Colour, dot: int) -> None:
        """Centred on that point. `dot` is the side of one mark of a glyph."""
        if unknown := [character for character in text if character not in _GLYPHS]:
            raise ValueError(f"an image cannot show {unknown[0]!r}, only {''.join(_GLYPHS)}")
        left = x - text_width(text, dot) // 2
        for row in range(GLYPH_HEIGHT):
            top = y - dot * GLYPH_HEIGHT // 2 + dot * row
            marks = ".".join(_GLYPHS[character][row] for character in text)
            for at in (left + dot * n for n, mark in enumerate(marks) if mark == "#"):
                self.box(at, top, at + dot, top + dot, colour)

    def line(self, start: Pixel, end: Pixel, colour: Colour, width: int = 2) -> None:
        (x0, y0), (x1, y1) = sorted((start, end))
        steps = max(x1 - x0, abs(y1 - y0))
        runs = [(x0, y0, x1, y1)]
        if x0 != x1 and y0 != y1:
            along = [(_share(x0, x1, n, steps), _share(y0, y1, n, steps)) for n in range(steps + 1)]
            runs = [(x, y, x, y) for x, y in along]
        for left, top, right, bottom in runs:
            self.box(left - 1, top - 1, right + width - 1, bottom + width - 1, colour)

    def polygon(self, corners: Sequence[Pixel], colour: Colour) -> None:
        edges = [sorted(edge, key=lambda p: p[1]) for edge in pairwise([*corners, corners[0]])]
        for y in range(min(y for _, y in corners), max(y for _, y in corners)):
            cuts = sorted(
                _share(x0, x1, 2 * (y - y0) + 1, 2 * (y1 - y0))
                for (x0, y0), (x1, y1) in edges
                if y0 <= y < y1
            )
            for left, right in zip(cuts[::2], cuts[1::2], strict=True):
                self.box(left, y, right, y + 1, colour)

    def ring(self, x: int, y: int, outer: int, inner: int, colour: Colour) -> None:
        """A disc, if the inner radius is 0."""
        for row in range(-outer, outer):
            far, near = (
                (math.isqrt(max(0, 4 * radius**2 - (2 * row + 1) ** 2)) + 1) // 2
                for radius in (outer, inner)
            )
            self.box(x - far, y + row, x - near, y + row + 1, colour)
            self.box(x + near, y + row, x + far, y + row + 1, colour)


def _share(start: int, end: int, parts: int, whole: int) -> int:
    """The nearest whole number to that share of the way."""
    return start + (2 * (end - start) * parts + whole) // (2 * whole)
