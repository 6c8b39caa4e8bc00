"""Tables and pictures as small plain data, so that a report needs no benchmark code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.pixels import GLYPH_HEIGHT, Canvas, Colour, Pixel, text_width
from pytest_spatial.core.values import plain

Kind = Literal["line", "arrow", "polygon", "dot", "ring", "cross", "label", "note"]
Tone = Literal["plain", "faint", "truth", "answer", "fault"]

# Of an image, in pixels. A change to these, or to how a shape is painted, orphans recordings.
_SIDE, _LARGEST_UNIT, _MARGIN, _NOTE_GAP, _DOT, _HEAD = 960, 64, 16, 14, 2, 5
_COLOURS: dict[Tone, Colour] = {
    "plain": "black",
    "faint": "slate",
    "truth": "green",
    "answer": "blue",
    "fault": "red",
}


@dataclass(frozen=True)
class Table:
    """The first column labels the rows. A cell of None is undefined, which is not zero.

    With `chart`, the report also plots the table: the first column is the x axis (the row labels
    of a heatmap), and each other column is a series of numbers.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]  # text, numbers or None
    note: str = ""
    chart: Literal["line", "bar", "heatmap"] | None = None


@dataclass(frozen=True, slots=True)
class Shape:
    """x grows to the right and y downwards, in any unit.

    A `line` runs through its points, an `arrow` goes from each to the next, and a `polygon` fills
    them. A `dot`, `ring` or `cross` marks each. A `label` writes `text` on its one point, and a
    `note` writes it to the right. `legend` says in the picture's legend what the shape stands for.
    """

    kind: Kind
    points: Sequence[tuple[float, float]]
    tone: Tone = "plain"
    text: str = ""
    legend: str = ""


@dataclass(frozen=True)
class Picture:
    """`text` is the picture in characters: for the terminal, and for the page if no shapes.

    `scale` is the least and the most pixels that one unit may take. `answer` is the answer in the
    picture's own words, and is shown in place of the answer's data.
    """

    text: str
    shapes: Sequence[Shape] = ()
    caption: str = ""
    scale: tuple[float, float] | None = None
    answer: str = ""

    def image(self) -> Image:
        """The shapes for a model to see, with the same pixels everywhere. Text is in capitals."""
        shapes = [shape for shape in self.shapes if shape.points]
        if not shapes:
            raise ValueError("an image is made of a picture's shapes, and this one has none")
        xs, ys = zip(*(point for shape in shapes for point in shape.points), strict=True)
        west, north = min(xs), min(ys)
        least, most = self.scale or (0, _LARGEST_UNIT)
        unit = max(least, min(most, _SIDE / (max(max(xs) - west, max(ys) - north) or 1)))
        placed = [(s, _in_pixels(s, west, north, unit)) for s in shapes]
        ends = [x + way * _half_width(s) for s, at in placed for x, _ in at for way in (-1, 1)]
        left = min(0, *ends) - _MARGIN
        canvas = Canvas(max(ends) + _MARGIN - left, round((max(ys) - north) * unit) + 2 * _MARGIN)
        for shape, points in placed:
            _paint(canvas, shape, [(x - left, y + _MARGIN) for x, y in points])
        return canvas.image()


def _half_width(shape: Shape) -> int:
    return text_width(shape.text.upper(), _DOT) // 2 if shape.kind in ("label", "note") else 0


def _in_pixels(shape: Shape, west: float, north: float, unit: float) -> list[Pixel]:
    aside = _NOTE_GAP + _half_width(shape) if shape.kind == "note" else 0
    return [(round((x - west) * unit) + aside, round((y - north) * unit)) for x, y in shape.points]


def _paint(canvas: Canvas, shape: Shape, points: Sequence[Pixel]) -> None:
    colour = _COLOURS[shape.tone]
    if shape.kind == "polygon":
        canvas.polygon(points, colour)
    elif shape.kind in ("line", "arrow"):
        for start, end in pairwise(points):
            canvas.line(start, end, colour, 1 if shape.tone == "faint" else 2)
            if shape.kind == "arrow" and start != end:
                canvas.polygon(_head(start, end), colour)
    elif shape.kind in ("label", "note"):
        (x, y), across, down = points[0], _half_width(shape) + 2, _DOT * GLYPH_HEIGHT // 2 + 2
        canvas.box(x - across, y - down, x + across, y + down, "white")
        canvas.write(shape.text.upper(), x, y, colour, _DOT)
    elif shape.kind == "cross":
        for x, y in points:
            canvas.line((x - 5, y - 5), (x + 5, y + 5), colour)
            canvas.line((x - 5, y + 5), (x + 5, y - 5), colour)
    else:
        outer, inner = (9, 7) if shape.kind == "ring" else (6, 0)
        for x, y in points:
            canvas.ring(x, y, outer, inner, colour)


def _head(start: Pixel, end: Pixel) -> list[Pixel]:
    """Halfway along, where no mark at either end hides it."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    size = _HEAD / math.sqrt(dx * dx + dy * dy)
    x, y, u, v = start[0] + dx // 2, start[1] + dy // 2, round(dx * size), round(dy * size)
    return [(x + u, y + v), (x - u - v, y - v + u), (x - u + v, y - v - u)]


def plain_picture(picture: Picture) -> dict[str, Any]:
    """Equal shapes become one object. Grids repeat, and a large run holds many pictures."""
    shapes = [
        _plain_shape(s.kind, tuple(map(tuple, s.points)), s.tone, s.text, s.legend)
        for s in picture.shapes
    ]
    optional = {"scale": plain(picture.scale), "answer": picture.answer}
    given = {name: value for name, value in optional.items() if value}
    return {"text": picture.text, "shapes": shapes, "caption": picture.caption, **given}


@lru_cache(maxsize=5000)
def _plain_shape(
    kind: str, points: tuple[Any, ...], tone: str, text: str, legend: str
) -> dict[str, Any]:
    shape = {"kind": kind, "points": plain(points), "tone": tone, "text": text}
    return shape | {"legend": legend} if legend else shape
